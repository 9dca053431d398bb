#include "sim/analysis/what_if.hpp"

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/workloads/displacement.hpp"

#include "analysis/commands/parts.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim {

Snapshot detail::delete_autoscaled_nodes(Snapshot snapshot, const Catalog& catalog, const Options& options,
                                         const std::vector<NodeGroup>& retired) {
  Warnings warnings;
  const autoscaler::ActiveAutoscalers active = autoscaler::discover_node_groups(snapshot, catalog, options, warnings);
  std::set<Symbol> of_retired;
  for (const NodeGroup& group : retired) {
    of_retired.merge(autoscaler::nodes_of_group(snapshot, group.name.text()));
    autoscaler::forget_group(snapshot, group.name.text());
  }
  const auto is_autoscaled = [&](const Node& node) {
    const NodeGroup* group = find_named(snapshot.node_groups, node.group);
    const NodePool* pool = find_named(snapshot.pools, node.labels.get(label::pool));
    if (of_retired.contains(node.name)) return true;
    if (group != nullptr) return group->autoscaled;
    return active.karpenter && node.labels.contains(label::pool) && (pool == nullptr || !pool->replicas);
  };
  const std::set<Symbol> lost = delete_nodes(
      snapshot, is_autoscaled, [&](const NodeClaim& claim) { return is_autoscaled({.labels = claim.labels}); });
  for (Pod& pod : displace_from(snapshot, lost)) {
    if (!workloads::is_lost(pod)) continue;
    workloads::unbind(pod);
    snapshot.pods.push_back(std::move(pod));
  }
  for (NodeGroup& group : snapshot.node_groups) {
    if (group.autoscaled) group.desired_size = group.min_size;
  }
  for (NodePool& pool : snapshot.pools) pool.unseen_usage = {};
  if (lost.empty()) warnings.add("no node belongs to an autoscaler, so there is nothing to rebuild");
  warnings.append_to(snapshot.warnings);
  snapshot.edited = true;
  return snapshot;
}

Snapshot without_autoscaled_nodes(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  const bool migrates = options.autoscaler == Autoscaler::Karpenter && !snapshot.pools.empty();
  const auto retired = migrates ? detail::groups_to_retire(snapshot, catalog, options) : std::vector<NodeGroup>{};
  return detail::delete_autoscaled_nodes(std::move(snapshot), catalog, options, retired);
}

Catalog discounted(Catalog catalog, const std::vector<Discount>& discounts) {
  using namespace detail;
  if (discounts.empty()) return catalog;
  for (const Discount& each : discounts) {
    if (std::ranges::none_of(catalog.types,
                             [&](const InstanceType& type) { return glob_matches(each.instance_type, type.name); }))
      throw InputError(fmt::format(
          "a discount is for {}, which is not in the catalog; for a family, write it like c5.*", each.instance_type));
    catalog.price_source.text += fmt::format("; {}% off {}/{}", each.percent, each.capacity_type, each.instance_type);
  }
  const auto paid_share = [&](Symbol capacity_type, const std::string& type) {
    const auto last = std::find_if(discounts.rbegin(), discounts.rend(), [&](const Discount& each) {
      return glob_matches(each.capacity_type, capacity_type.text()) && glob_matches(each.instance_type, type);
    });
    return last != discounts.rend() ? (100 - last->percent) / 100 : 1;
  };
  for (InstanceType& type : catalog.types) {
    type.on_demand_paid_share *= paid_share(value::on_demand, type.name);
    type.spot_paid_share *= paid_share(value::spot, type.name);
  }
  return catalog;
}

Snapshot detail::with_all_nodes_replaced(const Snapshot& settled, const Snapshot& start, const Catalog& catalog,
                                         const Options& options) {
  Snapshot snapshot = delete_autoscaled_nodes(settled, catalog, options);
  const Owners owners(snapshot);
  const auto is_recreated = [&](const Pod& pod) {
    const Workload* top = owners.top_of(pod);
    return top != nullptr && !top->id().is_custom() &&
           (top->kind == WorkloadKind::Deployment || top->kind == WorkloadKind::StatefulSet);
  };
  // Their controllers create them anew, and so they meet the quotas and classes of today. A pod on a node that stays
  // will be replaced some day too.
  std::erase_if(snapshot.pods, [&](const Pod& pod) { return pod.node.empty() && is_recreated(pod); });
  for (Pod& pod : snapshot.pods) pod.admitted &= !pod.active() || !is_recreated(pod);
  std::set<std::pair<Symbol, Symbol>> scaled;
  for (const Scaler& scaler : start.scalers) scaled.emplace(scaler.ns, scaler.target.name);
  for (Workload& workload : snapshot.workloads) {
    if (workload.replicas == 0 && scaled.contains({workload.ns, workload.name})) workload.replicas = 1;
    workload.ordered = false;  // one round then tries all of its pods
  }
  for (const CronJob& cron : start.cron_jobs) {
    if (!cron.suspended) snapshot.workloads.push_back(cron.job);
  }
  return snapshot;
}

}  // namespace sim
