#pragma once

#include "sim/engine/engine.hpp"

namespace sim::detail {

/// The nodes that a finished run launched, and the pods that it placed or evicted. This reads none of the engine's
/// caches, so another thread may fill them meanwhile.
Plan report_moves(const Engine& engine);

/// Adds the pods that stay Pending, with their root causes, and the warnings.
void report_troubles(Engine& engine, Plan& plan);

}  // namespace sim::detail
