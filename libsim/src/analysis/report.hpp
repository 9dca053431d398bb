#pragma once

#include "sim/engine/engine.hpp"

namespace sim::detail {

/// Turns the record of a finished run into a plan, without its bound, advice and timing.
Plan report(Engine& engine);

}  // namespace sim::detail
