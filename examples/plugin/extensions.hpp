#pragma once

#include "sim/driver/driver.hpp"

/// A filter: no node takes more than a hundred pods.
inline bool is_not_crowded(const sim::Proposal& proposal) { return proposal.neighbours.size() < 100; }

/// A score: the less CPU a node has left afterwards, the better.
inline std::int64_t tight_fit(const sim::Proposal& proposal) {
  return 100 * (proposal.requested.cpu + proposal.requests.cpu) /
         std::max<std::int64_t>(proposal.node.allocatable.cpu, 1);
}

/// A packer: the better of two that are built in.
inline sim::packing::Solution better_of_two(const sim::packing::Problem& problem, const sim::packing::Budget& budget) {
  const auto merit = [](const sim::packing::Solution& each) { return std::pair(each.unplaced.size(), each.cost); };
  return std::ranges::min(pack(problem, "first-fit-decreasing", budget), pack(problem, "priced-greedy", budget), {},
                          merit);
}

inline sim::Extensions my_extensions() {
  sim::Extensions extensions;
  extensions.plugins.add_filter("NotCrowded", is_not_crowded);
  extensions.plugins.add_score("TightFit", 5, tight_fit);
  extensions.packers.add("better-of-two", "first fit or priced greedy, whichever costs less", better_of_two);
  return extensions;
}
