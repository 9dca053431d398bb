#pragma once

#include "sim/detail/rules/refusal.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "engine/run_view.hpp"

namespace sim::detail {
namespace autoscaler {
class Sandbox;
}

/// The tests that a node group must pass to grow for a pod, in order.
enum class GroupStage : std::uint8_t {
  Labels,
  Taints,
  Volume,
  Size,
  OtherPods,
  Template,
  NotScaled,
  Backoff,
  Maximum,
  None
};

struct GroupFinding {
  GroupStage stage = GroupStage::Labels;
  Cause cause;
  const autoscaler::GroupState* state = nullptr;
  Rule rule = Rule::NodeAffinity;  ///< The rule that its template breaks, up to `GroupStage::Template`.
  Node model;                      ///< The group's template node, less what DaemonSets take.
  std::string fact;                ///< The rest of a sentence that starts "node group NAME".
  Tags missing_tags;               ///< The tags that would make the template match the group's real nodes.

  void set(GroupStage found, PendingReason reason, std::string words) {
    stage = found;
    cause.reason = reason;
    fact = std::move(words);
  }
};

/// Why Cluster Autoscaler grows no group for a pod: one finding for each group, that of the group that gets furthest
/// first. `sandbox` is a copy of the run's cluster, and is left as it was.
std::vector<GroupFinding> find_group_obstacles(const RunView& view, autoscaler::Sandbox& sandbox, PodId pod);

}  // namespace sim::detail
