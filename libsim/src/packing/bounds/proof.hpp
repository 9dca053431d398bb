#pragma once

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

/// A lower bound by Lagrangian duality. It holds for any prices, provided that no bin is worth more than its type's
/// `most_worth`. A linear program only suggests the prices, so neither its tolerances nor stopping it early can make
/// the bound wrong.
class Proof {
 public:
  /// The trivial bound of zero.
  explicit Proof(const Model& model);
  /// Scales the prices by the factor that gives the highest bound. For unlimited bins this is Farley's bound.
  Proof(const Model& model, Prices prices, const std::vector<double>& most_worth);

  [[nodiscard]] const Prices& prices() const { return prices_; }
  [[nodiscard]] double value() const { return value_; }
  /// `value()`, rounded up to a multiple of the greatest common divisor of the bin costs.
  [[nodiscard]] Cost bound() const { return round_up(value_); }
  /// The bound for the copies and supplies that a partial packing leaves.
  [[nodiscard]] Cost bound_for(const Model& model, const std::vector<Count>& left,
                               const std::vector<Amount>& supplies) const;

  void keep_better(Proof other) {
    if (other.value_ > value_) *this = std::move(other);
  }

 private:
  struct ProfitableType {
    Index type;
    double surplus;  // how far a bin's worth may exceed its break-even
  };

  [[nodiscard]] double evaluate(const Model& model, const std::vector<Count>& left,
                                const std::vector<Amount>& supplies) const;
  [[nodiscard]] Cost round_up(double value) const;

  Prices prices_;
  std::vector<ProfitableType> profitable_;
  Cost grain_ = 0;
  double value_ = 0;
};

/// The lowest positive bin cost. The linear programs use it as their unit, to keep their numbers near one.
double cost_unit(const Model& model);

/// What the linear programs charge for an unplaced copy, in `cost_unit`s, so that they are always feasible.
double absence_penalty(const Model& model);

}  // namespace sim::detail::solver
