#pragma once

#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail::autoscaler {

/// Which pods keep the autoscaler from draining a node, and what is left of the budgets within one loop.
class Drainability {
 public:
  Drainability(const Cluster& cluster, const scheduler::EvictionAllowance& allowance, Time now);

  /// Gives the verdict the first pod that blocks the node, and returns whether there is one.
  bool find_blocker(NodeId node, Verdict& verdict) const;
  /// Those that would need another node.
  [[nodiscard]] std::vector<PodId> pods_to_move(NodeId node) const;
  void spend(PodId pod);

 private:
  [[nodiscard]] std::vector<std::size_t> budgets_of(const Pod& pod) const;
  [[nodiscard]] bool has_lost_its_controller(const Pod& pod) const;
  [[nodiscard]] BlockingReason judge(const Pod& pod, Verdict& verdict) const;

  const Cluster& cluster_;
  const Snapshot& snapshot_;
  Time now_;
  std::vector<std::int64_t> left_;
  std::set<WorkloadKind> kinds_given_;
};

}  // namespace sim::detail::autoscaler
