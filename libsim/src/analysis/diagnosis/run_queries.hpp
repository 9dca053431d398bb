#pragma once

#include <string>

#include "engine/run_view.hpp"

// Small questions about a run that several analyses ask.

namespace sim::detail {

/// True for DaemonSet pods and static pods, which never move to another node.
inline bool is_tied_to_node(const Pod& pod) {
  return pod.owner.kind == WorkloadKind::DaemonSet || pod.owner.kind == WorkloadKind::Node;
}

/// The pod's node, also where only the autoscaler's plan has put it there.
inline NodeId node_of(const RunView& view, PodId pod) {
  const PodRecord& record = view.record(pod);
  return record.phase == PodPhase::Bound ? record.node : view.cluster()[pod].node;
}

/// Null for a node that the run did not launch.
inline const Launch* launch_of(const RunView& view, NodeId node) {
  return find_if(view.log().launches, [&](const Launch& each) { return each.node == node; });
}

/// What a launched node's pods request. Until it has joined, those are the planned pods and the DaemonSets' pods.
Resources requested_on(const RunView& view, const Launch& launch);

/// Gives the name of a pod and of its workload.
class PodNames {
 public:
  explicit PodNames(const RunView& view) : view_(view), workloads_(view.cluster().shapes().size()) {}
  PodRef operator()(PodId id);

 private:
  const RunView& view_;
  IdVector<ShapeId, std::string> workloads_;
};

}  // namespace sim::detail
