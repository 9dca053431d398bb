#include "io/review/group_changes.hpp"

#include <re2/re2.h>

#include "control/cluster_autoscaler/discovery.hpp"
#include "io/files.hpp"
#include "io/groups/readers.hpp"
#include "io/snapshot_reader.hpp"

namespace sim::detail {
namespace {

/// Calls `visit` with the name and the member of each setting that a repository may change.
template <class Visit>
void for_each_setting(Visit visit) {
  visit("minSize", &NodeGroup::min_size);
  visit("maxSize", &NodeGroup::max_size);
  visit("desiredSize", &NodeGroup::desired_size);
  visit("zones", &NodeGroup::zones);
  visit("subnets", &NodeGroup::subnets);
  visit("instanceTypes", &NodeGroup::instance_types);
  visit("onDemandBase", &NodeGroup::on_demand_base);
  visit("onDemandPercent", &NodeGroup::on_demand_percent);
  visit("tags", &NodeGroup::tags);
  visit("amiFamily", &NodeGroup::family);
  visit("diskSize", &NodeGroup::disk_bytes);
  visit("disk", &NodeGroup::disk);
  visit("maxPods", &NodeGroup::max_pods);
  visit("labels", &NodeGroup::labels);
  visit("labels", &NodeGroup::labels_in_api);
  visit("taints", &NodeGroup::taints);
  visit("taints", &NodeGroup::taints_in_api);
  visit("updateConfig", &NodeGroup::update);
  visit("suspendedProcesses", &NodeGroup::launch_suspended);
  visit("onDemandAllocationStrategy", &NodeGroup::takes_cheapest_type);
}

/// The cluster's group with the edits from `base` to `head`, whose names go to `fields`.
NodeGroup edited_group(NodeGroup current, const NodeGroup& base, const NodeGroup& head,
                       std::vector<std::string>& fields) {
  NodeGroup version = current;
  for_each_setting([&](const char* name, auto member) {
    if (base.*member == head.*member) return;
    version.*member = head.*member;
    if (!contains(fields, name)) fields.emplace_back(name);
  });
  for (const auto& [key, value] : head.boots) {
    if (value == entry_or_empty(base.boots, key)) continue;
    fields.push_back(key);
    version.boots[key] = value;
    current.boots.try_emplace(key, "");
  }
  version.edited_field = outdating_field(current, version);
  return version;
}

/// 33 for `1.33`.
std::optional<std::int64_t> minor_of(std::string_view version) {
  return version.starts_with("1.") ? parse_integer(version.substr(2)) : std::nullopt;
}

/// EKS moves a control plane by one minor version at a time.
bool skips_a_version(const std::string& from, const std::string& to) {
  const std::optional<std::int64_t> first = minor_of(from);
  const std::optional<std::int64_t> second = minor_of(to);
  return first && second && std::abs(*first - *second) > 1;
}

std::optional<std::string> why_eks_refuses(const NodeGroup& group, const std::string& control_plane) {
  constexpr std::int64_t last_with_al2 = 32;
  const std::string own = entry_or_empty(group.boots, "version");
  const std::string version = own.empty() ? control_plane : own;
  const std::string image = entry_or_empty(group.boots, "amiType");
  if (!group.managed) return std::nullopt;
  if (minor_of(control_plane) && minor_of(version) > minor_of(control_plane))
    return fmt::format("its version, {}, is ahead of the control plane's, {}", version, control_plane);
  if (image.starts_with("AL2_") && minor_of(version) > last_with_al2)
    return fmt::format("there is no AMI of the type {} for Kubernetes {}", image, version);
  // The first letter after a family's generation is a g for Graviton.
  static const RE2 graviton(R"(a1\..*|[a-z]+\d+g.*)");
  const bool is_for_arm = image.find("ARM_64") != std::string::npos;
  const Symbol* misfit =
      find_if(group.instance_types, [&](Symbol type) { return RE2::FullMatch(type.str(), graviton) != is_for_arm; });
  if (misfit != nullptr && (is_for_arm || image.find("x86_64") != std::string::npos))
    return fmt::format("{} has another architecture than its AMI type, {}", *misfit, image);
  return std::nullopt;
}

/// The first difference at or after a word, in the first of the files that has the word.
Place place_of_word(Locator& locator, const std::vector<std::filesystem::path>& files, std::string_view word) {
  const auto* file = find_if(files, [&](const auto& each) { return read_file(each).find(word) != std::string::npos; });
  return files.empty() ? Place{} : locator.first_difference(file != nullptr ? *file : files.front(), word);
}

}  // namespace

GroupChanges::Described GroupChanges::decode(Decoder& in, const Side& side) {
  Described described;
  for (const RawObject& each : side.group_documents) {
    if (std::filesystem::is_regular_file(each.file->name())) described.files.emplace_back(each.file->name());
  }
  in.cluster_version.clear();
  described.error = error_of([&] { described.objects = decode_applied(in, side.group_documents); });
  described.version = in.cluster_version;
  for (NodeGroup& group : described.objects.node_groups) group.edited_field.reset();
  return described;
}

GroupChanges::GroupChanges(Decoder& in, const Side& base, const Side& head)
    : head_side_(head), base_(decode(in, base)), head_(decode(in, head)) {}

void GroupChanges::complete(Snapshot& cluster) const {
  for (const NodeGroup& described : base_.objects.node_groups) {
    NodeGroup* known = find_group(cluster.node_groups, described.name.text());
    if (known == nullptr) {
      const auto nodes = std::ssize(autoscaler::nodes_of_group(cluster, described.name.text()));
      NodeGroup& added = cluster.node_groups.emplace_back(described);
      if (!cluster.nodes.empty()) added.desired_size = nodes;
      continue;
    }
    if (known->update == NodeGroup::UpdateConfig{}) known->update = described.update;
    if (known->instance_types.empty()) known->instance_types = described.instance_types;
    if (known->taints.empty()) known->taints = described.taints;
    known->labels.fill_from(described.labels);
    known->boots.insert(described.boots.begin(), described.boots.end());
  }
}

void GroupChanges::apply_groups(Scenario& after, Locator& in_head, Change& change) const {
  using How = ChangedObject::How;
  auto applied = std::make_shared<Snapshot>();
  for (const NodeGroup& group : head_.objects.node_groups) {
    const NodeGroup* earlier = find_group(base_.objects.node_groups, group.name.text());
    const NodeGroup* current = find_group(after.snapshot.node_groups, group.name.text());
    std::vector<std::string> fields;
    NodeGroup version =
        current != nullptr ? edited_group(*current, earlier != nullptr ? *earlier : *current, group, fields) : group;
    if (current != nullptr && fields.empty()) continue;
    version.dropped_tags = earlier != nullptr ? dropped_tags(*earlier, group) : std::vector<std::string>{};
    const Place place = place_of_word(in_head, head_.files, group.name.text());
    if (const auto why = why_eks_refuses(group, head_.version);
        why && (earlier == nullptr || !why_eks_refuses(*earlier, base_.version)))
      change.findings.push_back({ReviewRule::Rejected, "NodeGroup " + group.name.str(),
                                 fmt::format("EKS would refuse node group {}: {}.", group.name, *why), place});
    change.objects.push_back({earlier != nullptr ? How::Changed : How::Added, "NodeGroup", group.name.str(), place,
                              map_to_vector(fields, [&](const std::string& each) {
                                return ChangedObject::Field{each, place.line};
                              })});
    applied->node_groups.push_back(std::move(version));
  }
  if (!applied->node_groups.empty())
    after.events.push_back({.action = ScenarioEvent::Apply{applied}, .origin = "the change"});
}

void GroupChanges::play(Scenario& after, Locator& in_base, Locator& in_head, Change& change) const {
  using How = ChangedObject::How;
  if (head_.error) {
    change.findings.push_back({ReviewRule::Rejected, "node groups", head_side_.shown(*head_.error) + ".",
                               place_of_word(in_head, head_.files, ""), !base_.error});
    return;
  }
  apply_groups(after, in_head, change);
  if (!head_side_.unreadable.empty()) return;
  const auto remove = [&](const char* kind, Symbol name, const char* word) {
    change.objects.push_back(
        {How::Deleted, kind, name.str(), place_of_word(in_base, base_.files, word != nullptr ? word : name.text())});
    after.events.push_back({.action = ScenarioEvent::Delete{kind, "", name.str()}, .origin = "the change"});
  };
  for (const NodeGroup& group : base_.objects.node_groups) {
    if (find_group(head_.objects.node_groups, group.name.text()) == nullptr) remove("NodeGroup", group.name, nullptr);
  }
  for (const NodePool& pool : base_.objects.pools) {
    if (find_named(head_.objects.pools, pool.name) == nullptr && find_named(after.snapshot.pools, pool.name) != nullptr)
      remove("NodePool", pool.name, "autoModeConfig");
  }
  if (!base_.version.empty() && !head_.version.empty() && base_.version != head_.version)
    upgrade_pools(after, place_of_word(in_head, head_.files, head_.version), change);
}

/// An alias stands for the AMI of the control plane's version, even if it pins a release.
void GroupChanges::upgrade_pools(Scenario& after, const Place& place, Change& change) const {
  const std::string cause = fmt::format("Kubernetes goes from {} to {}", base_.version, head_.version);
  if (skips_a_version(base_.version, head_.version)) {
    change.findings.push_back({ReviewRule::Rejected, "the control plane",
                               cause + ", but EKS changes a cluster by only one minor version at a time.", place});
  }
  if (std::ranges::count(change.objects, "ClusterConfig", &ChangedObject::kind) == 0)
    change.objects.push_back(
        {ChangedObject::How::Changed, "ClusterConfig", "of Terraform", place, {{"version", place.line}}});
  for (const NodePool& pool : after.snapshot.pools) {
    const NodeClass* node_class = find_named(after.snapshot.node_classes, pool.node_class);
    if (node_class == nullptr || node_class->uses_alias) {
      after.events.push_back({.action = ScenarioEvent::Upgrade{pool.name.str(), cause}, .origin = "the change"});
    } else if (!node_class->edited_images) {
      change.findings.push_back({ReviewRule::DriftNotChecked, "NodePool " + pool.name.str(),
                                 fmt::format("{}, but {} selects its AMIs without an alias, so the nodes of NodePool "
                                             "{} are taken to stay as they are.",
                                             cause, class_title(pool.node_class), pool.name),
                                 place});
    }
  }
}

}  // namespace sim::detail
