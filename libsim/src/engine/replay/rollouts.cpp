// How each kind of workload moves from the pods that it has to those that it wants.

#include <boost/range/adaptor/reversed.hpp>

#include "engine/replay/world.hpp"

namespace sim::detail::timed {

bool Crews::is_available(const Crew& crew, PodId id) const {
  const PodLife& life = world_.pods[id];
  const bool is_from_before = life.available_at == Duration{} && !life.own;
  return is_from_before || life.available_at <= world_.now() - crew.workload->min_ready;
}

std::vector<PodId> Crews::active_pods(const Crew& crew, bool outdated) const {
  std::vector<PodId> pods = crew.members;
  std::erase_if(pods, [&](PodId id) {
    return world_.pods[id].stage == PodStage::Stopping || (world_.pods[id].lineage.mould != crew.mould) != outdated;
  });
  return pods;
}

/// A ReplicaSet deletes first the pods that have got least far, then those that are cheapest to lose, then those that
/// share a node with the most of their kind, and then the youngest.
void Crews::shed(const Crew& crew, bool outdated, std::int64_t count, const std::string& reason) {
  if (count <= 0) return;
  const std::vector<PodId> pods = active_pods(crew, outdated);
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

void Crews::resize(Crew& crew, std::int64_t wanted) {
  while (crew.active < wanted) hire(crew);
  shed(crew, true, crew.active - wanted, "ScaledDown");
  shed(crew, false, crew.active - wanted, "ScaledDown");
}

void Crews::roll_deployment(Crew& crew) {
  const Workload& workload = *crew.workload;
  const auto is_old = [&](PodId id) { return world_.pods[id].lineage.mould != crew.mould; };
  if (workload.recreates && workload.rolls_out) {
    shed(crew, true, crew.outdated, "Replaced");
    if (std::ranges::any_of(crew.members, is_old)) return;
  }
  if (crew.outdated == 0 || !workload.rolls_out) return resize(crew, crew.replicas);

  // A percentage rounds up for the surge, and down for what may be unavailable.
  const std::int64_t surge = workload.max_surge.of(crew.replicas);
  const CountOrPercent& lacking = workload.max_unavailable;
  const std::int64_t unavailable =
      std::max<std::int64_t>(lacking.percent ? crew.replicas * lacking.value / 100 : lacking.value, surge == 0 ? 1 : 0);
  const std::int64_t least_available = std::max<std::int64_t>(crew.replicas - unavailable, 0);
  const auto count_available = [&](bool outdated) {
    return std::ranges::count_if(active_pods(crew, outdated), [&](PodId id) { return is_available(crew, id); });
  };
  shed(crew, false, crew.active - crew.outdated - crew.replicas, "ScaledDown");
  // Old pods that are not available count as if they were, so they go first but no sooner than the others would.
  shed(crew, true, crew.outdated + count_available(false) - least_available, "Replaced");
  while (crew.active - crew.outdated < crew.replicas && crew.active < crew.replicas + surge) hire(crew);
}

void Crews::roll_daemons(Crew& crew) {
  if (crew.outdated == 0 || !crew.workload->rolls_out) return;
  const std::int64_t down = std::ranges::count_if(crew.members, [&](PodId id) { return !is_available(crew, id); });
  std::int64_t allowed = std::max<std::int64_t>(crew.workload->max_unavailable.of(std::ssize(crew.members)), 1) - down;
  for (const PodId id : active_pods(crew, true)) {
    if (!is_available(crew, id) || allowed-- > 0) world_.pods.stop(id, "Replaced");
  }
}

/// Returns whether the controller may go on to other work.
bool Crews::fill_ordinals(Crew& crew, const std::map<std::int64_t, PodId>& pods) {
  const Workload& workload = *crew.workload;
  for (std::int64_t place = 0; place < crew.replicas; ++place) {
    const std::int64_t ordinal = workload.first_ordinal + place;
    if (const auto found = pods.find(ordinal); found != pods.end()) {
      if (workload.ordered && !is_available(crew, found->second)) return false;
      continue;
    }
    auto absentee = crew.absentees.extract(ordinal);
    if (absentee && (absentee.mapped().lineage.mould == crew.mould || place < workload.partition)) {
      bring_back(std::move(absentee.mapped()));
    } else {
      hire(crew, fmt::format("{}-{}", crew.name, ordinal));
    }
    if (workload.ordered) return false;
  }
  return true;
}

void Crews::order_ordinals(Crew& crew) {
  const Workload& workload = *crew.workload;
  std::map<std::int64_t, PodId> pods;
  for (const PodId id : crew.members) pods[workloads::ordinal_of(*world_.pods[id].pod)] = id;
  if (!fill_ordinals(crew, pods)) return;
  const bool all_available = std::ranges::all_of(crew.members, [&](PodId id) { return is_available(crew, id); });
  for (const auto& [ordinal, id] : boost::adaptors::reverse(pods)) {
    const std::int64_t place = ordinal - workload.first_ordinal;
    if (place >= crew.replicas) {
      world_.pods.stop(id, "ScaledDown");
      if (workload.ordered) return;
    } else if (workload.rolls_out && place >= workload.partition && world_.pods[id].lineage.mould != crew.mould) {
      if (all_available || !is_available(crew, id)) world_.pods.stop(id, "Replaced");
      return;
    }
  }
}

}  // namespace sim::detail::timed
