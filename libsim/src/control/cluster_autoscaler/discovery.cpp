#include "control/cluster_autoscaler/discovery.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/templates.hpp"

namespace sim::detail::autoscaler {
namespace {

/// The most that EKS allows a managed group by default.
constexpr std::int64_t assumed_max_size = 450;

std::string title_of(const NodeGroup& group) { return fmt::format("node group {}", group.name); }

Symbol group_label(const Node& node) { return node.labels.get(label::eks_group, node.labels.get(label::eksctl_group)); }

std::string_view instance_of(const Node& node) {
  return std::string_view(node.provider_id).substr(node.provider_id.rfind('/') + 1);
}

bool names_an_unknown_group(const Node& node) {
  return node.group.empty() && !group_label(node).empty() && !node.fargate && !node.labels.contains(label::pool);
}

/// A node's group, as far as the node's labels show it.
NodeGroup group_like(const Node& node) {
  return {.name = group_label(node),
          .label_name = group_label(node),
          .managed = node.labels.contains(label::eks_group),
          .min_size = 1,
          .max_size = assumed_max_size,
          .on_demand_percent = capacity_type_of(node.labels) == value::spot ? 0 : 100};
}

/// The cluster that a group is for, by its own description or its tags. Empty if those name none.
std::string_view cluster_of(const NodeGroup& group) {
  constexpr std::string_view start = "kubernetes.io/cluster/";
  const auto tag = group.tags.lower_bound(std::string(start));
  if (!group.cluster.empty() || tag == group.tags.end() || !tag->first.starts_with(start)) return group.cluster;
  return std::string_view(tag->first).substr(start.size());
}

class GroupDiscovery {
 public:
  GroupDiscovery(Snapshot& snapshot, const Catalog& catalog, Warnings& warnings)
      : snapshot_(snapshot),
        groups_(snapshot.node_groups),
        settings_(snapshot.cluster_autoscaler),
        catalog_(catalog),
        warnings_(warnings) {}

  void assign_nodes() {
    std::unordered_map<std::string_view, Symbol> by_instance;
    for (const NodeGroup& group : groups_) {
      for (const std::string& instance : group.instances) by_instance[instance] = group.name;
    }
    for (Node& node : snapshot_.nodes) {
      if (!node.group.empty() || node.fargate || node.labels.contains(label::pool)) continue;
      const auto listed = by_instance.find(instance_of(node));
      const NodeGroup* named = find_if(groups_, [&](const NodeGroup& each) {
        return !each.label_name.empty() && each.label_name == group_label(node);
      });
      node.group = listed != by_instance.end() ? listed->second : named != nullptr ? named->name : Symbol{};
    }
  }

  /// The AWS CLI describes all groups of a region. One with no node in the inputs is foreign if it is for another
  /// cluster than the groups that have nodes, or if it runs instances and shows no sign of any cluster.
  void drop_foreign_groups() {
    if (snapshot_.nodes.empty()) return;
    std::set<Symbol> with_nodes;
    for (const Node& node : snapshot_.nodes) with_nodes.insert(node.group);
    std::set<std::string, std::less<>> own_clusters;
    for (const NodeGroup& group : groups_) {
      if (with_nodes.contains(group.name) && !cluster_of(group).empty()) own_clusters.emplace(cluster_of(group));
    }
    const bool is_told = !settings_.listed.empty() || !settings_.discovery.empty();
    std::erase_if(groups_, [&](NodeGroup group) {
      if (with_nodes.contains(group.name) || group.planned) return false;
      discover(group);
      const std::string_view cluster = cluster_of(group);
      const bool is_foreign =
          cluster.empty() ? !group.instances.empty() && !group.autoscaled
                          : !own_clusters.empty() && !own_clusters.contains(cluster) && !(is_told && group.autoscaled);
      if (is_foreign)
        warnings_.add("Auto Scaling groups that are no part of this cluster are left out", title_of(group));
      return is_foreign;
    });
  }

  void infer_groups() {
    for (Node& node : snapshot_.nodes) {
      if (!names_an_unknown_group(node)) continue;
      const Symbol name = group_label(node);
      NodeGroup* group = find_named(groups_, name);
      if (group == nullptr) {
        group = &groups_.emplace_back(group_like(node));
        inferred_.push_back(name);
      }
      node.group = name;
      ++group->desired_size;
    }
    std::vector<GroupStatus> statuses = snapshot_.group_statuses;
    std::vector<NodeGroup*> longest_first;
    for (NodeGroup& group : groups_) longest_first.push_back(&group);
    std::ranges::stable_sort(longest_first, std::greater{},
                             [](const NodeGroup* each) { return each->name.text().size(); });
    for (NodeGroup* group : longest_first) take_status(*group, statuses);
    for (const GroupStatus& status : statuses) {
      groups_.push_back({.name = snapshot_.symbols.intern(status.name),
                         .scaling_group = status.name,
                         .min_size = status.min_size,
                         .max_size = status.max_size,
                         .desired_size = status.desired_size,
                         .tags = {{std::string(enabled_tag), "true"}},
                         .autoscaled = true});
    }
    if (groups_.empty())
      warnings_.add(
          "Cluster Autoscaler has no node group; add the output of `aws autoscaling describe-auto-scaling-groups`");
  }

  void patch_groups() {
    for (const GroupPatch& patch : snapshot_.group_patches) {
      NodeGroup* group = find_if(groups_, [&](const NodeGroup& each) {
        return each.name.text() == patch.name || each.scaling_group == patch.name;
      });
      if (group == nullptr) {
        throw InputError(
            fmt::format("a patch is for NodeGroup {}, and the inputs have {}", patch.name,
                        groups_.empty() ? "none" : list_some(map_to_vector(groups_, &NodeGroup::name), 6)));
      }
      group->min_size = patch.min_size.value_or(group->min_size);
      group->max_size = patch.max_size.value_or(group->max_size);
      for (const auto& [key, value] : patch.tags) group->tags[key] = value;
      if (!patch.instance_types.empty()) group->instance_types.clear();
      for (const std::string& type : patch.instance_types)
        group->instance_types.push_back(snapshot_.symbols.intern(type));
    }
  }

  void complete(NodeGroup& group) {
    const bool knows_types = !group.instance_types.empty();
    for (const Symbol id : group.subnets) {
      const Subnet* subnet = find_if(snapshot_.account.subnets, [&](const Subnet& each) { return each.id == id; });
      if (subnet != nullptr && !contains(group.zones, subnet->zone)) group.zones.push_back(subnet->zone);
    }
    const bool knows_zones = !group.zones.empty();
    for (const Node& node : snapshot_.nodes) {
      if (node.group != group.name) continue;
      const auto learn = [&](std::vector<Symbol>& list, Symbol key) {
        if (node.labels.contains(key) && !contains(list, node.labels.get(key))) list.push_back(node.labels.get(key));
      };
      if (!knows_zones) learn(group.zones, label::zone);
      if (!knows_types) learn(group.instance_types, label::instance_type);
    }
    if (!knows_zones) std::ranges::sort(group.zones, ByText{});
    if (group.zones.empty()) guess_zones(group);
    std::erase_if(group.instance_types, [&](Symbol type) {
      if (find_type(catalog_, type.text()) != nullptr) return false;
      warnings_.add(
          fmt::format("the catalog has no instance type {}, so none is launched; correct it, or pass --catalog", type),
          title_of(group));
      return true;
    });
    if (group.has_image_of_eks && !group.max_pods) group.max_pods = max_pods_by_eks(group);
    if (group.instance_types.empty()) {
      warnings_.add(
          "a node group whose instance type cannot be known does not grow; add the output of `aws autoscaling "
          "describe-auto-scaling-groups`, and of `aws ec2 describe-launch-template-versions` for its launch template",
          title_of(group));
    }
  }

  /// A node of a self-managed group need not say how it is bought. eksctl's `node-lifecycle` does, and otherwise the
  /// group's distribution tells how many are spot, though not which.
  void mark_spot_nodes(const NodeGroup& group) {
    const Symbol lifecycle = snapshot_.symbols.intern("node-lifecycle");
    std::vector<Node*> unknown;
    for (Node& node : snapshot_.nodes) {
      const Labels& labels = node.labels;
      if (node.group != group.name || labels.contains(label::eks_capacity_type) ||
          labels.contains(label::capacity_type) || labels.contains(label::unlabelled_spot) || node.presumed)
        continue;
      if (labels.get(lifecycle) == value::spot) {
        node.labels[label::unlabelled_spot] = value::yes;
      } else if (labels.get(lifecycle) != value::on_demand) {
        unknown.push_back(&node);
      }
    }
    const auto is_spot = [&](const Node& each) {
      return each.group == group.name && capacity_type_of(each.labels) == value::spot;
    };
    const std::int64_t nodes = std::ranges::count(snapshot_.nodes, group.name, &Node::group);
    const std::int64_t spot = nodes - group.on_demand_share(nodes) - std::ranges::count_if(snapshot_.nodes, is_spot);
    const std::int64_t marked = std::clamp<std::int64_t>(spot, 0, std::ssize(unknown));
    for (Node* node : std::span(unknown).last(static_cast<std::size_t>(marked)))
      node->labels[label::unlabelled_spot] = value::yes;
    if (marked > 0 && marked < std::ssize(unknown))
      warnings_.add("no label says which nodes of a mixed group are spot, so the last by name are taken to be",
                    title_of(group));
  }

  void discover(NodeGroup& group) const {
    if (const auto* listed = listing_of(group, settings_)) {
      // The flag does not change the group, and AWS refuses any size outside the group's own bounds.
      const bool has_own_bounds = !group.scaling_group.empty() && !contains(inferred_, group.name);
      group.autoscaled = true;
      group.min_size = has_own_bounds ? std::max(group.min_size, listed->min_size) : listed->min_size;
      group.max_size = has_own_bounds ? std::min(group.max_size, listed->max_size) : listed->max_size;
    } else if (settings_.former && is_found(group, *settings_.former)) {
      // That it was scaled so far says nothing of the new flags.
      group.autoscaled = is_found(group, settings_);
    } else if (goes_by_tags(settings_)) {
      group.autoscaled |= missing_discovery_tags(group, settings_).empty();
    }
  }

  /// A group that is only configured, and has no node, is taken to run already. Otherwise they are on their way.
  void add_missing_nodes(const Options& options, std::int64_t most_nodes) {
    if (groups_.empty()) return;
    const ObservedCapacity observed_capacity(snapshot_);
    Ec2 ec2(snapshot_.account, options.unavailable);
    AutoScalingGroups groups(snapshot_, TypeCache::of(options, catalog_), observed_capacity);
    std::int64_t total = std::ssize(snapshot_.nodes);
    for (const GroupState& state : groups.all()) total += state.target - state.nodes;
    check_node_limit(total, most_nodes);
    TieBreaker first_of_ties;
    std::vector<Node> added;
    for (GroupState& state : groups.all()) {
      const bool runs = state.group->planned && state.nodes == 0;
      const auto is_taken = [&](Symbol name) { return find_named(snapshot_.nodes, name) != nullptr; };
      for (int serial = 1; state.nodes < state.group->desired_size; ++serial) {
        const Symbol name = snapshot_.symbols.intern(fmt::format("{}-{}", state.group->name, serial));
        if (is_taken(name)) continue;
        const std::optional<Offer> offer = groups.choose(state, ec2, first_of_ties);
        if (!offer) break;
        added.push_back(groups.make_node(state, *offer, name));
        added.back().presumed = true;
        added.back().upcoming = !runs;
        state.count(added.back(), 1);
        if (runs)
          warnings_.add("a node group with no node in the inputs is taken to run at its desired size",
                        title_of(*state.group));
      }
    }
    append(snapshot_.nodes, added);
    for (NodeGroup& group : groups_) group.planned = false;
  }

 private:
  /// EKS gives every node of a group the lowest max-pods of its types, and caps that by the type's size.
  [[nodiscard]] std::optional<std::int64_t> max_pods_by_eks(const NodeGroup& group) const {
    std::optional<std::int64_t> lowest;
    for (const Symbol name : group.instance_types) {
      const InstanceType& type = *find_type(catalog_, name.text());
      const std::int64_t cap = type.vcpus > 30 ? 250 : 110;
      const std::int64_t pods =
          snapshot_.account.cni.has_ample_addresses() ? cap : std::min(cap, pods_by_interfaces(type, 0));
      lowest = std::min(lowest.value_or(pods), pods);
    }
    return lowest;
  }

  void take_status(NodeGroup& group, std::vector<GroupStatus>& statuses) {
    const auto status = std::ranges::find_if(statuses, [&](const GroupStatus& each) {
      return group.scaling_group.empty() ? is_named_after(each.name, group.name.text())
                                         : each.name == group.scaling_group;
    });
    const bool inferred = contains(inferred_, group.name);
    if (inferred && status != statuses.end())
      std::tie(group.min_size, group.max_size, group.desired_size) =
          std::tie(status->min_size, status->max_size, status->desired_size);
    if (inferred) {
      const bool unscaled = status == statuses.end() && !snapshot_.group_statuses.empty();
      group.autoscaled = !unscaled;
      warnings_.add(status != statuses.end() ? "node groups are inferred from their nodes and the autoscaler's status, "
                                               "and taken to have only those nodes' types and zones"
                    : unscaled ? "node groups that the autoscaler's status does not list are taken to be fixed"
                               : fmt::format("node groups are inferred from their nodes, and taken to have only those "
                                             "nodes' types and zones, and from 1 to {} "
                                             "nodes; add the ConfigMap cluster-autoscaler-status for their sizes",
                                             assumed_max_size),
                    title_of(group));
    }
    if (status == statuses.end()) return;
    group.scaling_group = status->name;
    group.autoscaled = true;
    statuses.erase(status);
  }

  /// Each subnet that nothing describes is taken to be in the next zone.
  void guess_zones(NodeGroup& group) {
    if (catalog_.zones.empty()) return;
    constexpr std::size_t usual_zones = 3;
    for (std::size_t i = 0; i < (group.subnets.empty() ? usual_zones : group.subnets.size()); ++i) {
      if (!group.subnets.empty() && !contains(unknown_subnets_, group.subnets[i]))
        unknown_subnets_.push_back(group.subnets[i]);
      const auto place = group.subnets.empty()
                             ? i
                             : static_cast<std::size_t>(std::ranges::find(unknown_subnets_, group.subnets[i]) -
                                                        unknown_subnets_.begin());
      const Symbol zone = snapshot_.symbols.intern(catalog_.zones[place % catalog_.zones.size()].name);
      if (!contains(group.zones, zone)) group.zones.push_back(zone);
    }
    warnings_.add(
        fmt::format(
            "the zones of a node group are not known, and taken to be {}; add the output of `aws ec2 describe-subnets`",
            list_some(group.zones)),
        title_of(group));
  }

  Snapshot& snapshot_;
  std::vector<NodeGroup>& groups_;
  const ClusterAutoscalerSettings& settings_;
  const Catalog& catalog_;
  Warnings& warnings_;
  std::vector<Symbol> inferred_;
  std::vector<Symbol> unknown_subnets_;
};

/// EKS tags every managed group for the autoscaler, so beside Karpenter that tag alone does not show that it runs.
bool is_configured(const Snapshot& snapshot, Warnings& warnings) {
  if (snapshot.cluster_autoscaler.present) return true;
  const auto is_tagged = [](const NodeGroup& each) { return each.tags.contains(std::string(enabled_tag)); };
  const bool shows_controllers = std::ranges::any_of(snapshot.workloads, [](const Workload& each) {
    return std::ranges::any_of(each.pod.spec->containers, [&](const Container& container) {
      return runs_karpenter(container.image.text(), container.name.text(), each.name.text());
    });
  });
  if (std::ranges::any_of(snapshot.node_groups, [&](const NodeGroup& each) {
        return is_tagged(each) && (snapshot.pools.empty() || (!each.managed && !shows_controllers));
      }))
    return true;
  for (const NodeGroup& each : snapshot.node_groups) {
    if (is_tagged(each) && each.min_size < each.max_size)
      warnings.add(
          "the inputs do not show Cluster Autoscaler, so node groups keep their size; pass --autoscaler "
          "karpenter,cluster-autoscaler if it runs",
          title_of(each));
  }
  return false;
}

}  // namespace

void discover_all_groups(Snapshot& snapshot, const Catalog& catalog, const Options& options, Warnings& warnings) {
  discover_node_groups(snapshot, catalog, options, warnings);
  for (Node& node : snapshot.nodes) {
    if (!names_an_unknown_group(node)) continue;
    NodeGroup* group = find_named(snapshot.node_groups, group_label(node));
    if (group == nullptr) {
      group = &snapshot.node_groups.emplace_back(group_like(node));
      group->labels = node.labels;
      group->taints = sanitized_taints(node, snapshot.cluster_autoscaler);
    }
    node.group = group->name;
    group->min_size = group->max_size = ++group->desired_size;
  }
  discover_node_groups(snapshot, catalog, options, warnings);
}

void complete_group(Snapshot& snapshot, NodeGroup& group, const Catalog& catalog, Warnings& warnings) {
  GroupDiscovery(snapshot, catalog, warnings).complete(group);
}

std::set<Symbol> nodes_of_group(const Snapshot& snapshot, std::string_view name) {
  const NodeGroup* group = find_group(snapshot.node_groups, name);
  std::set<Symbol> names;
  for (const Node& node : snapshot.nodes) {
    const bool is_its = group == nullptr ? group_label(node).text() == name
                                         : node.group == group->name || group->is_called(group_label(node).text()) ||
                                               contains(group->instances, instance_of(node));
    if (is_its && !node.labels.contains(label::pool)) names.insert(node.name);
  }
  return names;
}

void forget_group(Snapshot& snapshot, std::string_view name) {
  const NodeGroup* known = find_group(snapshot.node_groups, name);
  const NodeGroup group = known != nullptr ? *known : NodeGroup{.name = snapshot.symbols.intern(name)};
  const auto is_about_it = [&](const auto& each) {
    return group.is_called(each.name) || is_named_after(each.name, name);
  };
  std::erase_if(snapshot.group_statuses, is_about_it);
  std::erase_if(snapshot.group_patches, is_about_it);
  std::erase_if(snapshot.node_groups, [&](const NodeGroup& each) { return each.name == group.name; });
}

ActiveAutoscalers discover_node_groups(Snapshot& snapshot, const Catalog& catalog, const Options& options,
                                       Warnings& warnings, std::int64_t most_nodes) {
  const Autoscaler wish = options.autoscaler;
  const ActiveAutoscalers active{wish == Autoscaler::Karpenter || wish == Autoscaler::Both ||
                                     (wish == Autoscaler::Detect && !snapshot.pools.empty()),
                                 wish == Autoscaler::ClusterAutoscaler || wish == Autoscaler::Both ||
                                     (wish == Autoscaler::Detect && is_configured(snapshot, warnings))};
  if (snapshot.node_groups.empty() && snapshot.group_patches.empty() && !active.cluster_autoscaler) return active;
  GroupDiscovery discovery(snapshot, catalog, warnings);
  discovery.assign_nodes();
  discovery.drop_foreign_groups();
  if (active.cluster_autoscaler) discovery.infer_groups();
  discovery.patch_groups();
  for (NodeGroup& group : snapshot.node_groups) {
    discovery.complete(group);
    discovery.mark_spot_nodes(group);
    discovery.discover(group);
    group.autoscaled &= active.cluster_autoscaler;
    if (active.cluster_autoscaler && !group.autoscaled && group.min_size < group.max_size)
      warnings.add("Cluster Autoscaler does not find node groups that lack its discovery tags, so they keep their size",
                   title_of(group));
  }
  discovery.add_missing_nodes(options, most_nodes);
  return active;
}

}  // namespace sim::detail::autoscaler
