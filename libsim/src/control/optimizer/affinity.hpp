#pragma once

#include "control/optimizer/items.hpp"
#include "control/optimizer/mock_up.hpp"

namespace sim::detail::optimizer {

/// Keeps the parties from the pods on nodes that they repel, or that repel them.
void heed_running_foes(MockUp& mock_up, Items& items);

/// Required pod affinity. A packing problem has no such rule, so pods that must share a node become one party, and
/// those that must share a larger domain are given one beforehand.
void heed_affinity(MockUp& mock_up, BinOptions& bin_options, Items& items);

}  // namespace sim::detail::optimizer
