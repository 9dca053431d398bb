#pragma once

#include "packing/bounds/table_knapsack.hpp"
#include "packing/branching/node.hpp"

namespace sim::detail::solver {

enum class Relaxed : std::uint8_t {
  Pruned,      ///< It is proven that the node has no packing that costs less than the cutoff.
  Solved,      ///< The node's columns hold a fractional packing.
  Unfinished,  ///< The meter was spent, or the solver failed.
};

/// Solves a node's linear program by column generation, and raises the node's bound. Only packings that cost less than
/// `cutoff` count. As with `Proof`, the solver only suggests prices, and the bound follows by Lagrangian duality.
/// `table` is working memory.
Relaxed relax(Node& node, Cost cutoff, TableKnapsack& table, Meter& meter);

}  // namespace sim::detail::solver
