#pragma once

#include "control/optimizer/mock_up.hpp"
#include "control/optimizer/parties.hpp"

namespace sim::detail::optimizer {

/// Keeps the parties from the pods on nodes that they repel, or that repel them.
void heed_running_foes(MockUp& mock_up, Guests& guests);

/// Required pod affinity. A packing problem has no such rule, so pods that must share a node become one party, and
/// those that must share a larger domain are given one beforehand.
void heed_affinity(MockUp& mock_up, Sites& sites, Guests& guests);

}  // namespace sim::detail::optimizer
