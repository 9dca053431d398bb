#pragma once

#include <map>

#include "control/cluster_autoscaler/sandbox.hpp"
#include "engine/run_view.hpp"

namespace sim::detail {

/// What keeps one node group from growing for a pod, from the most basic on.
enum class Hurdle : std::uint8_t {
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
  Hurdle hurdle = Hurdle::Labels;
  Cause cause;
  const autoscaler::GroupState* member = nullptr;
  Rule rule = Rule::NodeAffinity;  ///< That its template breaks, up to `Hurdle::Template`.
  Node model;                      ///< Its template, less what DaemonSets take.
  std::string fact;                ///< Completes "node group NAME", as the rule on the group's side.
  Tags missing_tags;               ///< With these, the template would show what its nodes have.

  void set(Hurdle found, PendingReason reason, std::string words) {
    hurdle = found;
    cause.reason = reason;
    fact = std::move(words);
  }
};

/// Why Cluster Autoscaler grows no group for a pod, at the end of a run.
class GroupObstacles {
 public:
  explicit GroupObstacles(const RunView& view);

  /// One for each group. That of the group that gets furthest comes first.
  std::vector<GroupFinding> of(PodId pod);

 private:
  GroupFinding examine(const autoscaler::GroupState& member, PodId pod);
  Refusal try_on(const autoscaler::Template& model, PodId pod);
  void explain_refusal(PodId pod, const autoscaler::Template& model, GroupFinding& finding);
  bool blame_template(PodId pod, const autoscaler::Template& model, GroupFinding& finding);

  const RunView& view_;
  autoscaler::Sandbox sandbox_;
};

}  // namespace sim::detail
