#pragma once

#include "sim/engine/engine.hpp"

namespace sim::detail {

/// A price below which no set of new nodes can hold the pods that the run placed: for CPU and for memory, what the
/// nodes that exist cannot absorb, at the best rate that any pool pays for it. Rules of placement only raise the cost.
HourlyPrice cost_floor(Engine& engine);

}  // namespace sim::detail
