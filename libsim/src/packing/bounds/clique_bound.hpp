#pragma once

#include "packing/bounds/proof.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

/// The clique bound: picks copies of which no two can share a bin, and prices each at the cheapest bin that holds it.
/// Where items are large, the pattern program would take long to find such prices.
Proof clique_bound(const Model& model, Meter& meter);

}  // namespace sim::detail::solver
