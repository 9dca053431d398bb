#include "analysis/report/binding_history.hpp"

namespace sim::detail {
namespace {

std::set<ShapeId> passing_shapes_of(const RunView& view) {
  const Cluster& cluster = view.cluster();
  std::set<ShapeId> shapes;
  for (const PodId pod : cluster.pods()) {
    const PodPhase phase = view.record(pod).phase;
    // A pod that gets a node and never starts is counted by kube-scheduler, but is not among the pods that were placed.
    if (phase == PodPhase::Gone || (phase == PodPhase::Blocked && view.record(pod).node) ||
        (phase != PodPhase::Untouched && cluster[pod].is_daemon))
      shapes.insert(cluster[pod].shape);
  }
  for (const Displacement& each : view.log().displacements) shapes.insert(cluster[each.pod].shape);
  for (std::size_t daemon = 0; daemon < view.daemons().size(); ++daemon)
    shapes.insert(cluster.shapes().of_template(daemon));
  return shapes;
}

/// A claim may be mounted by another pod of the node, be attached there already, or get a volume of another driver.
std::set<ClaimId> uncounted_claims_of(const RunView& view) {
  const Cluster& cluster = view.cluster();
  const Storage& storage = cluster.storage();
  std::map<Symbol, std::set<Symbol>> drivers_by_class;
  for (const StorageClass& each : view.snapshot().storage_classes) drivers_by_class[each.name].insert(each.driver);
  for (const Volume& volume : view.snapshot().volumes) drivers_by_class[volume.storage_class].insert(volume.driver);

  std::set<ClaimId> claims;
  BitSet mounted(storage.claims().count);
  for (const PodId pod : cluster.pods()) {
    if (view.record(pod).phase == PodPhase::Gone) continue;
    for (const ClaimId id : cluster[pod].claims) {
      const Claim* claim = storage[id].claim;
      const bool may_change_driver = claim != nullptr && claim->volume.empty() &&
                                     drivers_by_class[claim->storage_class.value_or(Symbol{})].size() > 1;
      if (mounted.contains(id.index()) || may_change_driver) claims.insert(id);
      mounted.insert(id.index());
    }
  }
  for (const NodeId node : cluster.nodes()) {
    const std::vector<ClaimId>& attached = storage.attached_to(cluster[node].node->name);
    claims.insert(attached.begin(), attached.end());
  }
  return claims;
}

}  // namespace

optimizer::BindingHistory binding_history_of(const RunView& view) {
  optimizer::BindingHistory history{passing_shapes_of(view), uncounted_claims_of(view)};
  for (const Launch& launch : view.log().launches) ++history.launches_by_pool[launch.pool->name];
  return history;
}

}  // namespace sim::detail
