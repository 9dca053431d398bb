#pragma once

#include "packing/presolve/presolve.hpp"
#include "packing/search/greedy.hpp"

// The searches that improve on a greedy packing.

namespace sim::detail::solver {

// exhaustive.cpp
/// Above this many copies, an exhaustive search seldom finishes in reasonable time.
inline constexpr Count copies_worth_searching = 48;
/// The search recurses for each bin and item, so larger problems are refused.
inline constexpr Count most_copies_searched = 1000;

/// Tries every packing that could beat `known`, under all of the problem's rules at once, and returns the best. If the
/// search ends before the meter is spent, and places every copy, the lower bound is the cost.
packing::Solution search_exhaustively(const packing::Problem& problem, packing::Solution known, Meter& meter);

// dive.cpp
/// Column generation with diving: solves the pattern program, buys the patterns that it uses most, and solves it again
/// for the rest. Returns `start` with a better bound if it finds nothing cheaper. If the first program is
/// solved in time, `root_patterns` receives the patterns of its solution.
Fleet dive(const Model& model, const ItemValues& values, Fleet start, Meter& meter,
           std::vector<Load>* root_patterns = nullptr);

// branching/branch_and_price.cpp
/// Searches for a fleet cheaper than `start`, and for a proof that there is none. `patterns` are the first columns of
/// the linear program. A fleet that leaves copies unplaced is returned as it is.
Fleet branch_and_price(const Model& model, Fleet start, const std::vector<Load>& patterns, std::uint64_t seed,
                       Meter& meter);

// local_search.cpp
/// Improves a fleet until the meter is spent or its lower bound is met.
void search_locally(const Model& model, const ItemValues& values, Fleet& fleet, std::uint64_t seed, Meter& meter);

// portfolio.cpp
/// Runs the greedy packers, then column generation and local search side by side, and returns the best that any found.
Fleet run_portfolio(const Model& model, Job& job);

}  // namespace sim::detail::solver
