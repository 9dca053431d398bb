#pragma once

#include "packing/meter.hpp"

// Branch-and-price on the make-up of the fleet, for problems of few distinct items and many priced types. There the
// linear program is weak chiefly because it buys fractions of bins. The search keeps every rule of the problem, and
// chooses the zones while it packs.

namespace sim::detail::solver {

/// Whether the problem has several prices, and is small enough for the search.
bool suits_fleet_search(const packing::Problem& problem);

/// A lower bound on the cost of packing all the copies. The search stops once the bound reaches `known_cost`.
packing::Cost bound_by_fleets(const packing::Problem& problem, packing::Cost known_cost, Meter& meter);

/// The cheapest packing found of the copies that `known` places, which may be `known` itself.
packing::Solution search_fleets(const packing::Problem& problem, packing::Solution known, Meter& meter);

}  // namespace sim::detail::solver
