#pragma once

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// What will strand pods later, though nothing may be wrong yet.
std::vector<Risk> find_risks(Run& run);

}  // namespace sim::detail
