#pragma once

#include "packing/bounds/proof.hpp"
#include "packing/meter.hpp"

// The bounds that need no patterns. The model must have items and types.

namespace sim::detail::solver {

/// One row for each dimension: the cheapest fractional fleet that covers the total demand.
Proof pooled_proof(const Model& model, Meter& meter);

/// The result of the per-type program, which also guides the packers.
struct Valuation {
  Proof proof;
  std::vector<double> most_worth;  ///< The most that a bin of each type can be worth, at the proof's prices.
  /// Each dimension's share in a bin's worth, in one row per type.
  std::vector<double> shares;
};

/// Each item draws only on the types that it fits and may use, and the tightest bin limits count as dimensions.
Valuation per_type_valuation(const Model& model, Meter& meter);

/// The clique bound: picks copies of which no two can share a bin, and prices each at the cheapest bin that holds it.
/// Where items are large, the pattern program would take long to find such prices.
Proof clique_bound(const Model& model, Meter& meter);

}  // namespace sim::detail::solver
