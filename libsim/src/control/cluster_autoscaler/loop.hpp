#pragma once

#include "sim/detail/scheduler/preemption.hpp"
#include "sim/model/consolidation.hpp"

#include "control/cluster_autoscaler/sandbox.hpp"

namespace sim::detail::autoscaler {

/// One more instance of a group, and the pods that the estimate put on it.
struct Increase {
  GroupState* member = nullptr;
  std::vector<PodId> pods;
};

/// What the scale-down planner makes of a node.
struct Verdict {
  std::optional<KeepReason> kept;  ///< Nothing if it is unneeded.
  PodId pod;                       ///< The one that blocks it, or has no place.
  BlockingReason blocking = BlockingReason::None;
  const DisruptionBudget* budget = nullptr;
  double utilization = 0;
  double threshold = 0;
  std::vector<std::pair<PodId, NodeId>> moves;
};

struct ScaleDown {
  std::vector<NodeId> unneeded;  ///< Empty nodes first.
  IdVector<NodeId, Verdict> verdicts;
  bool has_more = false;  ///< It stopped at the most that one loop takes on.
};

/// One turn of Cluster Autoscaler's main loop. It reads the cluster, and changes only its own copy.
class Loop {
 public:
  /// Finds room for the pending pods on the nodes that run or are on their way.
  Loop(const Cluster& cluster, AutoScalingGroups& groups, Templates& templates, Symbols& symbols,
       TieBreaker& tie_breaker, std::vector<PodId> pending);

  [[nodiscard]] const std::vector<std::pair<PodId, NodeId>>& nominations() const { return nominations_; }
  /// The pending pods that are left.
  [[nodiscard]] const std::vector<PodId>& unplaced() const { return unplaced_; }

  // scale_up.cpp
  /// One group grows, or one set of similar groups.
  std::vector<Increase> scale_up();
  // scale_down.cpp
  /// As if every timer had run out by `now`. `frozen` nodes are not considered, and those that the loop before found
  /// unneeded, which are `known`, come first.
  ScaleDown scale_down(const scheduler::EvictionAllowance& allowance, Time now, const std::set<NodeId>& frozen,
                       std::span<const NodeId> known = {});

 private:
  const Cluster& cluster_;
  const ClusterAutoscalerSettings& settings_;
  AutoScalingGroups& groups_;
  Templates& templates_;
  TieBreaker& tie_breaker_;
  Sandbox sandbox_;
  /// So many nodes are unready that it does nothing.
  bool halted_ = false;
  std::vector<NodeId> started_;
  std::int64_t node_count_ = 0;
  std::vector<PodId> unplaced_;
  std::vector<std::pair<PodId, NodeId>> nominations_;
};

/// It neither adds a node for such a pod, nor keeps one.
inline bool is_expendable(const PodSpec& spec, const ClusterAutoscalerSettings& settings) {
  return spec.priority < settings.expendable_below && spec.may_preempt;
}

/// What rules a node out of scale-down before its pods are looked at.
Verdict screen(const Cluster& cluster, NodeId id, const GroupState* member);

/// Whether a node of a group is on its way: not yet registered, or not yet Ready.
bool is_upcoming(const NodeState& state, const Snapshot& snapshot);

/// The highest of the priority expander's numbers with a pattern that matches a group.
std::optional<std::int64_t> priority_of(const NodeGroup& group,
                                        const std::multimap<std::int64_t, std::string>& priorities);

}  // namespace sim::detail::autoscaler
