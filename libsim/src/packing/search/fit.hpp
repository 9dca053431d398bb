#pragma once

#include <cstdint>
#include <vector>

#include "packing/fleet.hpp"
#include "packing/meter.hpp"

// The item-centric heuristics, and what other algorithms borrow from them.

namespace sim::detail::solver {

enum class Fit : std::uint8_t { First, Best, Worst };

/// How a vector becomes one number, once each dimension is weighed by how scarce it is.
enum class Norm : std::uint8_t { Sum, Euclidean, Largest };

/// The items, the largest first.
std::vector<Index> decreasing(const Model& model, Norm norm);
std::vector<Index> as_given(const Model& model);

/// Chooses types for algorithms that do not look at prices: those that hold the average demand most cheaply.
class TypeRanking {
 public:
  explicit TypeRanking(const Model& model);

  /// The best type that takes the item and is still to be had.
  [[nodiscard]] std::optional<Index> best_for(Index item, const Purse& purse);

 private:
  const Model& model_;
  std::vector<Index> order_;
  Load scratch_;
};

/// Packs what the fleet has left, item by item. When time runs out it looks only at the latest bins.
void fit_items(const Model& model, Fleet& fleet, const std::vector<Index>& order, Fit fit, Meter& meter);

/// First fit decreasing, for whatever an algorithm has left undone. Then each bin moves to its cheapest type.
inline void finish(const Model& model, Fleet& fleet, Meter& meter) {
  if (fleet.unplaced > 0) fit_items(model, fleet, decreasing(model, Norm::Euclidean), Fit::First, meter);
  fleet.shrink(model);
}

}  // namespace sim::detail::solver
