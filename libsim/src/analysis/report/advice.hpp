#pragma once

#include <optional>

#include "analysis/report/cost_lower_bound.hpp"

namespace sim::detail {

/// Runs the prediction again with narrower requirements on the NodePool that cost most, and returns the requirements
/// that save most without leaving a pod Pending. `snapshot` is what `view` was made from.
std::optional<Advice> find_advice(const Snapshot& snapshot, const RunView& view, const CostLowerBound& bound);

}  // namespace sim::detail
