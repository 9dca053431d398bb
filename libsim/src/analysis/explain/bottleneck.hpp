#pragma once

#include "analysis/explain/groups.hpp"

namespace sim::detail {

/// Where a group's pods compete with each other and with other pods, for the limits of pools or for the room that a
/// rule leaves in each zone: those that cannot all be served, and what they share. It is the minimum cut of a flow.
std::optional<std::string> find_bottleneck(Run& run, const Group& group);

}  // namespace sim::detail
