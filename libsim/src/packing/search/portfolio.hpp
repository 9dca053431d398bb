#pragma once

#include "packing/presolve/presolve.hpp"

namespace sim::detail::solver {

/// Runs the greedy packers, then column generation and local search side by side, and returns the best that any found.
Fleet run_portfolio(const Model& model, Job& job);

}  // namespace sim::detail::solver
