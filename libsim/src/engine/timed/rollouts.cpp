// How each kind of workload moves from the pods that it has to those that it wants.

#include <boost/range/adaptor/reversed.hpp>

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

bool WorkloadController::is_available(const WorkloadState& owner, PodId id) const {
  const PodLife& life = world_.pods[id];
  const bool is_from_before = life.available_at == Duration{} && !life.own;
  return is_from_before || life.available_at <= world_.now() - owner.workload->min_ready;
}

std::vector<PodId> WorkloadController::active_pods(const WorkloadState& owner, bool outdated) const {
  std::vector<PodId> pods = owner.members;
  std::erase_if(pods, [&](PodId id) {
    return world_.pods[id].stage == PodStage::Stopping ||
           (world_.pods[id].lineage.pod_template != owner.pod_template) != outdated;
  });
  return pods;
}

/// A ReplicaSet deletes first the pods that have got least far, then those that are cheapest to lose, then those that
/// share a node with the most of their kind, and then the youngest.
void WorkloadController::delete_surplus(const WorkloadState& owner, bool outdated, std::int64_t count,
                                        const std::string& reason) {
  if (count <= 0) return;
  const std::vector<PodId> pods = active_pods(owner, outdated);
  std::vector<NodeId> nodes = map_to_vector(pods, [&](PodId id) { return world_.cluster[id].node; });
  std::ranges::sort(nodes);
  auto ranked = map_to_vector(pods, [&](PodId id) {
    const PodLife& life = world_.pods[id];
    const auto [first, last] = std::equal_range(nodes.begin(), nodes.end(), world_.cluster[id].node);
    return std::tuple(life.stage, !life.pod->unready, life.pod->deletion_cost, first - last, -life.born,
                      Time{} - life.pod->created, -static_cast<std::int64_t>(life.place), id);
  });
  const auto end = ranked.begin() + std::min(count, std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end());
  std::for_each(ranked.begin(), end, [&](const auto& each) { world_.pods.stop(std::get<PodId>(each), reason); });
}

void WorkloadController::resize(WorkloadState& owner, std::int64_t wanted) {
  while (owner.active < wanted) create_pod(owner);
  delete_surplus(owner, true, owner.active - wanted, "ScaledDown");
  delete_surplus(owner, false, owner.active - wanted, "ScaledDown");
}

void WorkloadController::roll_deployment(WorkloadState& owner) {
  const Workload& workload = *owner.workload;
  const auto is_old = [&](PodId id) { return world_.pods[id].lineage.pod_template != owner.pod_template; };
  if (workload.recreates && workload.rolls_out) {
    delete_surplus(owner, true, owner.outdated, "Replaced");
    if (std::ranges::any_of(owner.members, is_old)) return;
  }
  if (owner.outdated == 0 || !workload.rolls_out) return resize(owner, owner.replicas);

  // A percentage rounds up for the surge, and down for what may be unavailable.
  const std::int64_t surge = workload.max_surge.of(owner.replicas);
  const CountOrPercent& lacking = workload.max_unavailable;
  const std::int64_t unavailable = std::max<std::int64_t>(
      lacking.percent ? owner.replicas * lacking.value / 100 : lacking.value, surge == 0 ? 1 : 0);
  const std::int64_t least_available = std::max<std::int64_t>(owner.replicas - unavailable, 0);
  const auto count_available = [&](bool outdated) {
    return std::ranges::count_if(active_pods(owner, outdated), [&](PodId id) { return is_available(owner, id); });
  };
  delete_surplus(owner, false, owner.active - owner.outdated - owner.replicas, "ScaledDown");
  // Old pods that are not available count as if they were, so they go first but no sooner than the others would.
  delete_surplus(owner, true, owner.outdated + count_available(false) - least_available, "Replaced");
  while (owner.active - owner.outdated < owner.replicas && owner.active < owner.replicas + surge) create_pod(owner);
}

void WorkloadController::roll_daemons(WorkloadState& owner) {
  if (owner.outdated == 0 || !owner.workload->rolls_out) return;
  const std::int64_t down = std::ranges::count_if(owner.members, [&](PodId id) { return !is_available(owner, id); });
  std::int64_t allowed =
      std::max<std::int64_t>(owner.workload->max_unavailable.of(std::ssize(owner.members)), 1) - down;
  for (const PodId id : active_pods(owner, true)) {
    if (!is_available(owner, id) || allowed-- > 0) world_.pods.stop(id, "Replaced");
  }
}

/// Returns whether the controller may go on to other work.
bool WorkloadController::fill_ordinals(WorkloadState& owner, const std::map<std::int64_t, PodId>& pods) {
  const Workload& workload = *owner.workload;
  for (std::int64_t place = 0; place < owner.replicas; ++place) {
    const std::int64_t ordinal = workload.first_ordinal + place;
    if (const auto found = pods.find(ordinal); found != pods.end()) {
      if (workload.ordered && !is_available(owner, found->second)) return false;
      continue;
    }
    auto absentee = owner.absentees.extract(ordinal);
    if (absentee && (absentee.mapped().lineage.pod_template == owner.pod_template || place < workload.partition)) {
      bring_back(std::move(absentee.mapped()));
    } else {
      create_pod(owner, fmt::format("{}-{}", owner.name, ordinal));
    }
    if (workload.ordered) return false;
  }
  return true;
}

void WorkloadController::order_ordinals(WorkloadState& owner) {
  const Workload& workload = *owner.workload;
  std::map<std::int64_t, PodId> pods;
  for (const PodId id : owner.members) pods[workloads::ordinal_of(*world_.pods[id].pod)] = id;
  if (!fill_ordinals(owner, pods)) return;
  const bool all_available = std::ranges::all_of(owner.members, [&](PodId id) { return is_available(owner, id); });
  for (const auto& [ordinal, id] : boost::adaptors::reverse(pods)) {
    const std::int64_t place = ordinal - workload.first_ordinal;
    if (place >= owner.replicas) {
      world_.pods.stop(id, "ScaledDown");
      if (workload.ordered) return;
    } else if (workload.rolls_out && place >= workload.partition &&
               world_.pods[id].lineage.pod_template != owner.pod_template) {
      if (all_available || !is_available(owner, id)) world_.pods.stop(id, "Replaced");
      return;
    }
  }
}

}  // namespace sim::detail::timed
