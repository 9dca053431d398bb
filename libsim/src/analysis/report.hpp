#pragma once

#include "engine/run_view.hpp"

namespace sim::detail {

/// Gives the name of a pod and of its workload.
class PodNames {
 public:
  explicit PodNames(const RunView& view) : view_(view), workloads_(view.cluster().shapes().size()) {}
  PodRef operator()(PodId id);

 private:
  const RunView& view_;
  IdVector<ShapeId, std::string> workloads_;
};

/// Without its pods.
NewNode describe_launch(const RunView& view, const Launch& launch);

/// The nodes that a finished run launched, and the pods that it placed or evicted. This reads none of the engine's
/// caches, so another thread may fill them meanwhile.
Plan report_moves(const RunView& view);

/// Adds the pods that stay Pending, with their root causes, and the warnings.
void report_troubles(const RunView& view, Plan& plan);

}  // namespace sim::detail
