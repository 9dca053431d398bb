#pragma once

#include "packing/fleet.hpp"
#include "packing/meter.hpp"

// The item-centric heuristics: first, best and worst fit.

namespace sim::detail::solver {

enum class Fit : std::uint8_t { First, Best, Worst };

/// How a size vector becomes one number, after each dimension is weighted by its scarcity.
enum class Norm : std::uint8_t { Sum, Euclidean, Largest };

std::vector<Index> decreasing(const Model& model, Norm norm);

/// Chooses types for algorithms that do not look at prices: those that hold the average demand most cheaply.
class TypeRanking {
 public:
  explicit TypeRanking(const Model& model);

  /// The best type that takes the item and is still available.
  [[nodiscard]] std::optional<Index> best_for(Index item, const RemainingSupply& supply);

 private:
  const Model& model_;
  std::vector<Index> order_;
  Load scratch_;
};

/// Packs the fleet's unplaced copies, item by item. Once time is up, it tries only the most recent bins.
void fit_items(const Model& model, Fleet& fleet, const std::vector<Index>& order, Fit fit, Meter& meter);

/// Packs any unplaced copies by first fit decreasing, then moves each bin to its cheapest type.
inline void finish(const Model& model, Fleet& fleet, Meter& meter) {
  if (fleet.unplaced > 0) fit_items(model, fleet, decreasing(model, Norm::Euclidean), Fit::First, meter);
  fleet.shrink(model);
}

}  // namespace sim::detail::solver
