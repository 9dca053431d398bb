#pragma once

#include <algorithm>

#include "sim/packing/packer.hpp"

namespace sim::packing {

/// Lower bounds on the cost of packing all the copies. docs/packing.md describes the linear programs.
struct Bounds {
  Cost pooled = 0;      ///< The cheapest fractional fleet that covers the total demand in each dimension.
  Cost per_type = 0;    ///< Like `pooled`, but each item draws only on the types that may hold it.
  Cost pattern = 0;     ///< The cheapest fractional mix of feasible bin patterns. It rises with the budget.
  Cost exhaustive = 0;  ///< The optimum, if the problem is small enough for an exhaustive search; else zero.

  [[nodiscard]] Cost best() const { return std::max({pooled, per_type, pattern, exhaustive}); }
};

/// The budget limits `pattern` and `exhaustive`. The other two bounds take a few milliseconds, whatever the budget.
Bounds lower_bounds(const Problem& problem, const Budget& budget = {.effort = 2});

/// A bound by branch-and-price, which knows that bins are whole and keeps the zone quotas. It rises with the budget
/// until it reaches `known_cost`, the cost of some packing. It is zero for a problem with many items or only one price.
Cost fleet_bound(const Problem& problem, Cost known_cost, const Budget& budget);

}  // namespace sim::packing
