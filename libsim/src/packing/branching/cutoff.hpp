#pragma once

#include "packing/bounds/proof.hpp"
#include "packing/branching/residual_model.hpp"

namespace sim::detail::solver {

/// What holds for every packing of a residual model that costs less than a cutoff and has no empty bin. Every proof of
/// the search rests on this class, which uses no result of the linear programming solver on trust.
class Cutoff {
 public:
  Cutoff(const ResidualModel& residual, Cost cost);

  [[nodiscard]] Cost cost() const { return cost_; }
  /// The cost of the bins that were bought and of those that the ranges call for, or the cutoff if they are too many.
  [[nodiscard]] Cost committed() const;
  [[nodiscard]] Count most_bins(Index type) const { return most_bins_[type]; }
  /// What a bin must hold because all other affordable bins cannot. Zero unless the model has one dimension.
  [[nodiscard]] Amount least_load(Index type) const { return least_loads_[type]; }

  /// The Lagrangian bound. It holds for any prices, provided that no bin is worth more than its type's `most_worth`.
  [[nodiscard]] Cost bound_at(const Prices& prices, const std::vector<double>& most_worth) const;
  /// The least total cost that the bins' prices allow, if the remaining copies cost `rest`. It is at most the cutoff.
  [[nodiscard]] Cost round_up(double rest) const;
  /// How much every bin may be worth beyond its cost, as a share of that cost, before a bound of `rest` rounds up to
  /// less.
  [[nodiscard]] double harmless_gain(double rest) const;

 private:
  void find_least_loads();

  const ResidualModel& residual_;
  const Model& model_;
  Cost cost_;
  Cost grain_ = 0;      // the greatest common divisor of the bin costs
  Cost allowance_ = 0;  // the most that the remaining bins may cost
  std::vector<Count> most_bins_;
  std::vector<Amount> least_loads_;
};

}  // namespace sim::detail::solver
