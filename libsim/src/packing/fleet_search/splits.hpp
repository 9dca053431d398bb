#pragma once

#include <array>

#include "packing/fleet_search/subproblem.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

/// Two limits, of which every packing keeps one and the solution of a linear program keeps neither.
using Split = std::array<CountLimit, 2>;

/// Finds the counts that a subproblem's solution leaves fractional.
class Splitter {
 public:
  explicit Splitter(const Model& model);

  /// Up to `most` splits, those that are likely to raise the bound most first. Empty if every count is whole.
  [[nodiscard]] std::vector<Split> splits_of(const Subproblem& subproblem, std::size_t most, Meter& meter) const;

 private:
  const Model& model_;
  std::vector<BitSet> scopes_;  // the sets of types in which bins are counted: all, each item's, and each zone's
};

}  // namespace sim::detail::solver
