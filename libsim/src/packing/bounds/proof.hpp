#pragma once

#include <vector>

#include "packing/model.hpp"

namespace sim::detail::solver {

/// A price for a copy of each item, and for a unit of each supply. None is negative.
struct Prices {
  std::vector<double> items;
  std::vector<double> supplies;

  /// What a bin must be worth to pay for itself and for the supplies that it takes.
  [[nodiscard]] double break_even(const Model::Type& type) const {
    auto total = static_cast<double>(type.cost);
    for (const auto& [supply, amount] : type.uses) total += supplies[supply] * static_cast<double>(amount);
    return total;
  }
};

/// A lower bound by Lagrangian duality. It holds for any prices at all, given only that no bin is worth more than its
/// type's `most_worth`. So a linear program only suggests the prices, and neither its tolerances nor its being cut
/// short can make the bound wrong.
class Proof {
 public:
  /// Proves that nothing costs less than nothing.
  explicit Proof(const Model& model);
  /// Scales the prices by whatever factor proves the most, which for bins without limits is Farley's bound.
  Proof(const Model& model, Prices prices, const std::vector<double>& most_worth);

  [[nodiscard]] const Prices& prices() const { return prices_; }
  [[nodiscard]] double value() const { return value_; }
  /// Rounded up to what bins can add up to.
  [[nodiscard]] Cost bound() const { return round_up(value_); }
  /// The same for the copies and supplies that a part of a packing leaves.
  [[nodiscard]] Cost bound_for(const Model& model, const std::vector<Count>& left,
                               const std::vector<Amount>& supplies) const;

  void keep_better(Proof other) {
    if (other.value_ > value_) *this = std::move(other);
  }

 private:
  struct Bargain {
    Index type;
    double surplus;  // what a bin of it may be worth beyond breaking even
  };

  [[nodiscard]] double evaluate(const Model& model, const std::vector<Count>& left,
                                const std::vector<Amount>& supplies) const;
  [[nodiscard]] Cost round_up(double value) const;

  Prices prices_;
  std::vector<Bargain> bargains_;
  Cost grain_ = 0;
  double value_ = 0;
};

/// The least cost above zero. The linear programs count in it, to keep their numbers near one.
double cost_unit(const Model& model);

/// What they charge for leaving a copy out, in those units, so that they always have a solution.
double absence_penalty(const Model& model);

}  // namespace sim::detail::solver
