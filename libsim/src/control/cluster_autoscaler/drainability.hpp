#pragma once

#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail::autoscaler {

/// Finds the pods that block the drain of a node, and tracks what is left of each PodDisruptionBudget within one loop.
class Drainability {
 public:
  Drainability(const Cluster& cluster, const scheduler::EvictionAllowance& allowance, Time now);

  /// Records in `verdict` the first pod that blocks the node, and returns whether there is one.
  bool find_blocker(NodeId node, Verdict& verdict) const;
  /// The pods that a drain would have to reschedule.
  [[nodiscard]] std::vector<PodId> pods_to_move(NodeId node) const;
  void spend(PodId pod);

 private:
  [[nodiscard]] std::vector<std::size_t> budgets_of(const Pod& pod) const;
  [[nodiscard]] bool has_lost_its_controller(const Pod& pod) const;
  [[nodiscard]] BlockingReason blocking_reason(const Pod& pod, Verdict& verdict) const;

  const Cluster& cluster_;
  const Snapshot& snapshot_;
  Time now_;
  std::vector<std::int64_t> left_;
  std::set<WorkloadKind> kinds_given_;
};

}  // namespace sim::detail::autoscaler
