#pragma once

#include "sim/model/explanation.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// Gives a fix the edits that turn one snapshot into the other, and says what it takes to make them.
void describe_edits(const Snapshot& before, const Snapshot& after, Fix& fix);

}  // namespace sim::detail
