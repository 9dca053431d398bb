#pragma once

#include "packing/meter.hpp"
#include "packing/model.hpp"

namespace sim::detail::solver {

/// Above this many copies, an exhaustive search seldom finishes in reasonable time.
inline constexpr Count copies_worth_searching = 48;
/// The search recurses for each bin and item, so larger problems are refused.
inline constexpr Count most_copies_searched = 1000;

/// Tries every packing that could beat `known`, under all of the problem's rules at once, and returns the best. If the
/// search ends before the meter is spent, and places every copy, the lower bound is the cost.
packing::Solution search_exhaustively(const packing::Problem& problem, packing::Solution known, Meter& meter);

}  // namespace sim::detail::solver
