#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/detail/cluster/ids.hpp"
#include "sim/model/pod.hpp"

namespace sim::detail::workloads {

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
/// replicas on the same node; a Job heeds neither. After that the youngest go first.
inline std::vector<PodId> pods_to_delete(WorkloadKind kind, std::span<const Replica> replicas, std::int64_t count) {
  if (count <= 0) return {};
  std::unordered_map<Symbol, std::int64_t> on_node;
  for (const Replica& each : replicas) ++on_node[each.node];
  const auto rank_of = [&, is_job = kind == WorkloadKind::Job](const Replica& each) {
    return std::tuple(!each.node.empty(), each.is_running, each.is_ready, is_job ? 0 : each.pod->deletion_cost,
                      is_job ? 0 : -on_node[each.node], Time{} - each.pod->started.value_or(Time{}),
                      Time{} - each.pod->created);
  };
  std::vector<std::pair<decltype(rank_of(Replica{})), const Replica*>> ranked;
  for (const Replica& each : replicas) {
    if (each.may_go) ranked.emplace_back(rank_of(each), &each);
  }
  const auto end = ranked.begin() + std::min(count, std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first, b.second->pod->name) < std::tie(b.first, a.second->pod->name);
  });
  std::vector<PodId> pods;
  for (auto each = ranked.begin(); each != end; ++each) pods.push_back(each->second->id);
  return pods;
}

}  // namespace sim::detail::workloads
