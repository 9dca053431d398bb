#pragma once

#include <memory>
#include <span>

#include "analysis/explain/run.hpp"

// For pods that the snapshot shows Pending, though the model places them.

namespace sim::detail {

/// A run without the capacity whose lack would explain them, or null if no such lack is likely.
std::unique_ptr<Run> suppose_shortage(const Snapshot& snapshot, Run& base, std::span<const PodId> stuck);

/// What to say of those that no shortage explains.
std::vector<SharedCause> about_to_be_placed(Run& base, std::span<const PodId> stuck);

}  // namespace sim::detail
