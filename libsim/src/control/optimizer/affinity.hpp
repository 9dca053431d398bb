#pragma once

#include "control/optimizer/items.hpp"
#include "control/optimizer/simulated_cluster.hpp"

namespace sim::detail::optimizer {

/// Removes the bin options that required anti-affinity with running pods forbids, in either direction.
void apply_running_anti_affinity(SimulatedCluster& simulated, Items& items);

/// Applies required pod affinity. A packing problem has no such rule, so pods that must share a node become one gang,
/// and pods that must share a larger domain are pinned to one in advance.
void apply_affinity(SimulatedCluster& simulated, BinOptions& bin_options, Items& items);

}  // namespace sim::detail::optimizer
