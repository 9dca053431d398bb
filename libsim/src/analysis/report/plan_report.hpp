#pragma once

#include "analysis/diagnosis/run_queries.hpp"
#include "analysis/report/cost_lower_bound.hpp"

namespace sim::detail {

/// Leaves `NewNode::pods` empty.
NewNode describe_launch(const RunView& view, const Launch& launch);

/// The nodes that a finished run launched, and the pods that it placed or evicted. It reads none of the engine's
/// caches, so another thread may fill them meanwhile.
Plan report_moves(const RunView& view);

/// Adds the pods that stay Pending, with their root causes, and the warnings.
void report_pending_and_warnings(const RunView& view, Plan& plan);

/// The cluster as it is now, for a page to draw. Null unless `Options::keeps_scene` is set.
std::shared_ptr<const Scene> draw_scene(const RunView& view);

/// Runs the prediction again with narrower requirements on the NodePool that cost most, and returns the requirements
/// that save most without leaving a pod Pending. `snapshot` is what `view` was made from.
std::optional<Advice> find_advice(const Snapshot& snapshot, const RunView& view, const CostLowerBound& bound);

}  // namespace sim::detail
