#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/base/tie_breaker.hpp"
#include "sim/detail/cluster/ids.hpp"
#include "sim/model/pod.hpp"
#include "sim/model/workload.hpp"

namespace sim::detail::workloads {

/// The bounds within which a Deployment's rolling update keeps its pods.
struct RolloutBounds {
  std::int64_t surge = 0;  ///< How many it may have beyond its replicas.
  std::int64_t least_available = 0;
};

/// A percentage rounds up for the surge, and down for what may be unavailable.
inline RolloutBounds rollout_bounds(const Workload& deployment, std::int64_t replicas) {
  const std::int64_t surge = deployment.max_surge.of(replicas);
  const CountOrPercent& lacking = deployment.max_unavailable;
  const std::int64_t unavailable =
      std::max<std::int64_t>(lacking.percent ? replicas * lacking.value / 100 : lacking.value, surge == 0 ? 1 : 0);
  return {surge, std::max<std::int64_t>(replicas - unavailable, 0)};
}

/// What a controller knows of one of its pods when it has too many.
struct Replica {
  PodId id;
  const Pod* pod = nullptr;
  Symbol node;  ///< Empty if it is not bound.
  bool is_running = false;
  bool is_ready = false;
  bool may_go = true;  ///< False for a pod of another ReplicaSet of the same Deployment, which only counts on its node.
};

/// The `count` pods that a controller deletes when it scales down. First go those without a node, then those that do
/// not run, then those that are not Ready. A ReplicaSet then goes by the lowest `pod-deletion-cost`, and by the most
/// replicas on the same node; a Job heeds neither. After that the youngest go first. A ReplicaSet compares ages only by
/// their power of two, and then by the pods' random UIDs, so with a seed pods of about the same age go in any order.
inline std::vector<PodId> pods_to_delete(WorkloadKind kind, std::span<const Replica> replicas, std::int64_t count,
                                         Time now, TieBreaker& tie_breaker) {
  if (count <= 0) return {};
  std::unordered_map<Symbol, std::int64_t> on_node;
  for (const Replica& each : replicas) ++on_node[each.node];
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  const bool is_job = kind == WorkloadKind::Job;
  const auto age_of = [&](Time since) -> std::int64_t {
    const Duration age = now - since;
    return is_job || !tie_breaker.seeded() ? age.count() : std::ilogb(std::max(1.0, Nanoseconds(age).count()));
  };
  const auto rank_of = [&](const Replica& each) {
    return std::tuple(!each.node.empty(), each.is_running, each.is_ready, is_job ? 0 : each.pod->deletion_cost,
                      is_job ? 0 : -on_node[each.node], age_of(each.pod->started.value_or(each.pod->created)),
                      age_of(each.pod->created), tie_breaker.pick(std::numeric_limits<std::uint32_t>::max()));
  };
  std::vector<std::pair<decltype(rank_of(Replica{})), const Replica*>> ranked;
  for (const Replica& each : replicas) {
    if (each.may_go) ranked.emplace_back(rank_of(each), &each);
  }
  const auto end = ranked.begin() + std::min<std::int64_t>(count, std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first, b.second->pod->name) < std::tie(b.first, a.second->pod->name);
  });
  std::vector<PodId> pods;
  for (auto each = ranked.begin(); each != end; ++each) pods.push_back(each->second->id);
  return pods;
}

}  // namespace sim::detail::workloads
