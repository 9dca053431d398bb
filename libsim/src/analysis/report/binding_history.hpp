#pragma once

#include "control/optimizer/binding_history.hpp"
#include "engine/run_view.hpp"

namespace sim::detail {

/// What came and went during a finished run.
optimizer::BindingHistory binding_history_of(const RunView& view);

}  // namespace sim::detail
