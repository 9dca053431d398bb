#pragma once

#include <vector>

#include "packing/bounds/proof.hpp"
#include "packing/meter.hpp"

// The bounds that let bins and items be cut into fractions. The model must have items and types.

namespace sim::detail::solver {

/// One row for each dimension: the cheapest fleet that covers the total demand.
Proof pooled_proof(const Model& model, Meter& meter);

/// What the per-type program finds, which also guides the packers.
struct Valuation {
  Proof proof;
  std::vector<double> most_worth;  ///< Of a bin of each type, at the proof's prices.
  /// Type after type, the share that each dimension has in a bin's worth.
  std::vector<double> shares;
};

/// Each item draws only on the types that it fits and may use, and the tightest bin limits count as dimensions.
Valuation per_type_valuation(const Model& model, Meter& meter);

}  // namespace sim::detail::solver
