#include "sim/detail/karpenter/eligibility.hpp"
#include "sim/detail/rules/node_fit.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/diagnosis/launch_evidence.hpp"
#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim::detail {
namespace {

/// The node's labels that a pool must set. Those of EKS and Kubernetes count only if a pod selects on them.
Labels own_labels(const Node& node, const std::set<Symbol, ByText>& selected) {
  Labels labels;
  for (const auto& [key, value] : node.labels) {
    const std::string_view text = key.text();
    const std::string_view domain = text.substr(0, text.find('/') == std::string_view::npos ? 0 : text.find('/'));
    const bool by_tools = domain.ends_with("eks.amazonaws.com") || domain.ends_with("eksctl.io") ||
                          domain.ends_with("kubernetes.io") || domain.ends_with("k8s.io");
    const bool by_karpenter = karpenter::is_well_known(karpenter::canonical(key)) || karpenter::is_restricted(key);
    if (!by_karpenter && (!by_tools || selected.contains(key))) labels[key] = value;
  }
  return labels;
}

struct DerivedPool {
  NodePool pool;
  NodeClass node_class;
  std::map<Symbol, std::vector<Symbol>> values;
};

}  // namespace

std::vector<NodeGroup> groups_to_retire(Snapshot snapshot, const Catalog& catalog, Options options) {
  if (std::ranges::any_of(snapshot.nodes, [](const Node& each) { return each.labels.contains(label::pool); }))
    return {};
  Warnings given_by_the_run;
  options.autoscaler = Autoscaler::ClusterAutoscaler;
  autoscaler::discover_node_groups(snapshot, catalog, options, given_by_the_run);
  const Owners owners(snapshot);
  std::set<Symbol> hosts;
  for (const Pod& pod : snapshot.pods) {
    const Workload* top = owners.top_of(pod);
    if (is_karpenter(*pod.spec, top != nullptr ? top->name.text() : "")) hosts.insert(pod.node);
  }
  return filtered(snapshot.node_groups, [&](const NodeGroup& group) {
    const auto nodes =
        filtered(snapshot.nodes, [&](const Node& each) { return each.group == group.name && !each.presumed; });
    return group.autoscaled && !nodes.empty() &&
           std::ranges::none_of(nodes, [&](const Node& each) { return hosts.contains(each.name); });
  });
}

Edits add_equivalent_pools(Snapshot& snapshot, const Catalog& catalog, Options options,
                           const std::vector<NodeGroup>& retired) {
  Snapshot completed = snapshot;
  Warnings warnings;
  options.autoscaler = Autoscaler::ClusterAutoscaler;
  autoscaler::discover_node_groups(completed, catalog, options, warnings);
  std::set<Symbol, ByText> selected;
  for (const Pod& pod : snapshot.pods) selected.merge(node_keys_of(*pod.spec));
  for (const Workload& workload : snapshot.workloads) selected.merge(node_keys_of(*workload.pod.spec));

  const ObservedCapacity observed_capacity(completed);
  autoscaler::AutoScalingGroups groups(completed, std::make_shared<TypeCache>(catalog), observed_capacity);
  const Symbol family_key = completed.symbols.intern("karpenter.k8s.aws/instance-family");
  const bool any_scales = std::ranges::any_of(completed.node_groups, &NodeGroup::autoscaled);
  std::vector<DerivedPool> derived_pools;
  for (const autoscaler::GroupState& state : groups.all()) {
    const std::vector<Offer> offers = groups.offers(state);
    if (offers.empty() || (any_scales && !state.group->autoscaled)) continue;
    const TypeTable& table = groups.table(state);
    const Node node = groups.make_node(state, offers.front(), {});
    const Labels labels = own_labels(node, selected);
    DerivedPool* derived = find_if(derived_pools, [&](const DerivedPool& each) {
      return each.pool.labels == labels && each.pool.taints == node.taints &&
             each.node_class.family == state.group->family;
    });
    if (derived == nullptr) {
      const Symbol name = completed.symbols.intern(
          derived_pools.empty() ? "derived" : fmt::format("derived-{}", derived_pools.size() + 1));
      derived = &derived_pools.emplace_back(
          DerivedPool{{.name = name, .node_class = name, .labels = labels, .taints = node.taints},
                      {.name = name, .family = state.group->family, .kubelet = {.max_pods = state.group->max_pods}}});
      if (const std::int64_t disk = (node.capacity.ephemeral_storage + gibibyte - 1) / gibibyte * gibibyte;
          disk > disk_capacity(table.type(0), derived->node_class))
        derived->node_class.block_devices.push_back({std::string(pod_device_name(state.group->family)), disk});
    }
    const bool is_retired = find_group(retired, state.group->name.text()) != nullptr;
    const std::int64_t nodes = state.headroom() + (is_retired ? state.target : 0);
    derived->pool.limits[resource::cpu] += nodes * table.type(offers.front().type).vcpus * 1000;
    for (const Offer& offer : offers) {
      const Market& market = table.markets()[offer.market];
      derived->values[label::zone].push_back(market.zone);
      derived->values[label::capacity_type].push_back(market.capacity_type);
      derived->values[family_key].push_back(completed.symbols.intern(TypeName(table.type(offer.type).name).family));
    }
  }

  snapshot.symbols = completed.symbols;
  Edits added{snapshot.symbols};
  for (DerivedPool& derived : derived_pools) {
    for (const auto& [key, values] : derived.values) derived.pool.requirements.require(key, Requirement::in(values));
    for (const Symbol zone : derived.pool.requirements.find(label::zone)->values())
      derived.node_class.subnets.push_back({.zone = zone});
    added.pools.push_back({.after = snapshot.pools.emplace_back(std::move(derived.pool))});
    added.node_classes.push_back({.after = snapshot.node_classes.emplace_back(std::move(derived.node_class))});
  }
  if (derived_pools.empty())
    snapshot.warnings.emplace_back("the inputs have no NodePool, and no node group to derive one from");
  return added;
}

}  // namespace sim::detail
