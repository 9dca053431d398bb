#pragma once

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// What will strand pods later, though nothing may be wrong yet.
std::vector<Risk> find_risks(Run& run);
/// Those among them that are Cluster Autoscaler's.
std::vector<Risk> find_group_risks(Run& run);

}  // namespace sim::detail
