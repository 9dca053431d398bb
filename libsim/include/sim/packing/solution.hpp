#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/packing/problem.hpp"

namespace sim::packing {

struct Bin {
  std::size_t type = 0;
  std::vector<std::size_t> items;  ///< An item is listed once for each copy.

  bool operator==(const Bin&) const = default;
};

/// A packer gives `bins`, and `lower_bound` if it proves one on the way. `pack` works out the rest.
struct Solution {
  std::vector<Bin> bins;
  Cost lower_bound = 0;  ///< No packing of all the copies costs less.

  Cost cost = 0;
  std::vector<std::size_t> unplaced;  ///< An item is listed once for each unplaced copy.

  bool operator==(const Solution&) const = default;
};

/// A sentence for each rule of a valid problem that the bins break. Unplaced copies break no rule. The check shares no
/// code with the packers.
std::vector<std::string> violations(const Problem& problem, const std::vector<Bin>& bins);

}  // namespace sim::packing
