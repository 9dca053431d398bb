#pragma once

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// The pod's rule and the group's that clash, for each of the groups that get furthest.
std::vector<Clause> group_conflict(Run& run, PodId pod, const std::vector<GroupFinding>& findings);

/// How many of the node groups clear each hurdle.
Funnel group_funnel(const std::vector<GroupFinding>& findings);

}  // namespace sim::detail
