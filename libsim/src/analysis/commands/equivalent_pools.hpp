#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/edits.hpp"
#include "sim/model/options.hpp"

namespace sim::detail {

/// Gives a snapshot a NodePool and a class for each set of node groups that differ only in zones, types and how they
/// buy. A pool has their zones, capacity types and families, in any size, and may add as many cores as they could.
/// Returns what it added.
Edits add_equivalent_pools(Snapshot& snapshot, const Catalog& catalog, Options options);

}  // namespace sim::detail
