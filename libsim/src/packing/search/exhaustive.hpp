#pragma once

#include "packing/meter.hpp"
#include "packing/model.hpp"

namespace sim::detail::solver {

/// Past this many copies a search that is to prove anything seldom ends in good time.
inline constexpr Count copies_worth_searching = 48;
/// It recurses for each bin and item, so it refuses more.
inline constexpr Count most_copies_searched = 1000;

/// Tries every packing that could beat `known`, under all of the problem's rules at once, and returns the best. If the
/// search ends before the meter is spent, and places every copy, the lower bound is the cost.
packing::Solution search_exhaustively(const packing::Problem& problem, packing::Solution known, Meter& meter);

}  // namespace sim::detail::solver
