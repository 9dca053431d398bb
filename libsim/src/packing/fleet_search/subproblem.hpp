#pragma once

#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// A limit on how many bins of some types are bought, or on how many copies of some items those bins hold. It changes
/// only what a bin or a copy is worth, so the search for patterns needs no rule for it.
struct CountLimit {
  enum Sense : std::int8_t { AtMost = -1, AtLeast = 1 };

  BitSet types;
  std::vector<Index> items;  ///< Empty to count the bins themselves.
  Sense sense = AtLeast;
  Count count = 0;

  /// How much one bin adds to the count.
  [[nodiscard]] Count count_in(const Load& load) const {
    if (!types.contains(load.type)) return 0;
    if (items.empty()) return 1;
    return sum_of(load.portions, [&](const Portion& each) { return contains(items, each.item) ? each.count : 0; });
  }
};

/// The packings that keep some limits, and what their linear program has shown.
struct Subproblem {
  struct Use {
    const Load* pattern;
    double bins;
  };

  std::vector<std::shared_ptr<const CountLimit>> limits;
  BitSet types;      ///< No other type is in a packing that is cheap enough to be of interest.
  Cost bound = 0;    ///< None of these packings costs less.
  double value = 0;  ///< `bound` before it was rounded up.

  // The last solution, from which the next solve starts.
  std::vector<Use> basis;
  std::vector<int> tight_rows;
  std::vector<double> item_prices;
};

}  // namespace sim::detail::solver
