#pragma once

#include <span>

#include "analysis/explain/groups.hpp"

namespace sim::detail {

/// Writes up the causes of some pods that a run left Pending, each with the fixes that place any of them. `snapshot` is
/// the one that the run was given.
std::vector<SharedCause> explain_with_fixes(const Snapshot& snapshot, Run& run, std::span<const Group> groups);

}  // namespace sim::detail
