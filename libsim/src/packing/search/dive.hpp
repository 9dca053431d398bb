#pragma once

#include "packing/search/greedy.hpp"

namespace sim::detail::solver {

/// Column generation with diving: solves the pattern program, buys the patterns that it uses most, and solves it again
/// for the rest. Returns `start` with a better bound if it finds nothing cheaper.
Fleet dive(const Model& model, const ItemValues& values, Fleet start, Meter& meter);

}  // namespace sim::detail::solver
