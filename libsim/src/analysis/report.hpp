#pragma once

#include "analysis/run_queries.hpp"

namespace sim::detail {

/// Without its pods.
NewNode describe_launch(const RunView& view, const Launch& launch);

/// The nodes that a finished run launched, and the pods that it placed or evicted. This reads none of the engine's
/// caches, so another thread may fill them meanwhile.
Plan report_moves(const RunView& view);

/// Adds the pods that stay Pending, with their root causes, and the warnings.
void report_troubles(const RunView& view, Plan& plan);

}  // namespace sim::detail
