#pragma once

#include "sim/model/explanation.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// Gives a fix the edits that turn one snapshot into the other, and says what it takes to make them.
/// `groups` are those of a run, which include the inferred ones.
void describe_edits(const Snapshot& before, const Snapshot& after, const std::vector<NodeGroup>& groups, Fix& fix);

}  // namespace sim::detail
