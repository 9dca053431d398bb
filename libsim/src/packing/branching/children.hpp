#pragma once

#include "packing/branching/node.hpp"
#include "packing/search/ejection_search.hpp"

// The ways to go on from a node whose linear program is solved.

namespace sim::detail::solver {

/// The node's solution with each column rounded to the nearest whole number of bins, or nullopt if one is far from it.
std::optional<std::vector<Purchase>> whole_solution(const Node& node);

/// Which pair of items to branch on. Each rule proves in a few dozen nodes some problems that take the other thousands.
enum class PairRule : std::uint8_t {
  LargestItem,  ///< The largest item, and the item that it shares a bin with most.
  LargestPair,  ///< The pair whose smaller item is largest.
};

/// Two nodes that between them hold every packing of `node`, the more promising one last. Returns none if the solution
/// offers nothing to branch on.
std::vector<Node> split(Node node, PairRule rule);

/// A heuristic step: buys the whole bins of the solution, and rounds up the most used of the other columns, a `share`
/// of their bins in all. `noise` blurs their order. Returns nullopt if it can buy nothing.
std::optional<Node> round_some(Node node, double share, double noise, Random& random);

}  // namespace sim::detail::solver
