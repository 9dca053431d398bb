#pragma once

#include "io/review/side.hpp"

namespace sim::detail {

/// Makes the edits from `base` to `head` in the cluster's object, and leaves its other fields as the cluster has them.
/// So a cluster that is ahead of the base, or behind it, is not taken to change in that.
void apply_difference(ObjectStore& store, const RawObject& current, const Manifest& base, const Manifest& head);

/// Whether a NodePool or a class comes from a recording that does not show all that makes its nodes drift.
bool hides_drift(const RawObject& object);

}  // namespace sim::detail
