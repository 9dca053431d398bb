#pragma once

#include <algorithm>

#include "sim/packing/packer.hpp"

namespace sim::packing {

/// Costs below which no packing of all the copies exists. docs/packing.md describes the linear programs.
struct Bounds {
  Cost pooled = 0;      ///< The cheapest fractional fleet that covers the total demand in each dimension.
  Cost per_type = 0;    ///< The same, where each item draws only on the types that may hold it.
  Cost pattern = 0;     ///< The same, over whole ways to fill a bin. It rises with the budget.
  Cost exhaustive = 0;  ///< The optimum, if the problem is small enough to be searched whole; else zero.

  [[nodiscard]] Cost best() const { return std::max({pooled, per_type, pattern, exhaustive}); }
};

/// The budget bounds the last two. The first two take some milliseconds, whatever it is.
Bounds lower_bounds(const Problem& problem, const Budget& budget = {.effort = 2});

}  // namespace sim::packing
