#pragma once

#include <array>
#include <set>

#include "packing/bounds/knapsack.hpp"
#include "packing/bounds/supply_rows.hpp"
#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// The Gilmore-Gomory linear program: each column is a pattern, a feasible way to fill a bin, generated on demand.
class PatternProgram {
 public:
  /// The prices of `start` stabilise the duals of the first rounds, which would otherwise oscillate.
  PatternProgram(const Model& model, const Proof& start)
      : model_(model),
        unit_(cost_unit(model)),
        knapsack_(model),
        left_(map_to_vector(model.items, &Model::Item::count)),
        supplies_(model.supplies),
        proof_(start),
        anchor_(start.prices()),
        anchor_value_(start.value()),
        search_steps_(4000.0 * model.item_count()) {
    for (const Count count : left_) {
      const std::array absence{LinearProgram::Entry{program_.add_row(static_cast<double>(count)), 1}};
      program_.add_column(absence_penalty(model), absence);
    }
    supply_rows_.emplace(model, program_, SupplyRows::All);
  }

  /// Returns false if the program already has the pattern.
  bool add(Load pattern) {
    std::ranges::sort(pattern.portions);
    if (!known_.emplace(pattern.type, pattern.portions).second) return false;
    std::vector<LinearProgram::Entry> entries = supply_rows_->entries_of(pattern.type);
    for (const auto& [item, count] : pattern.portions)
      entries.push_back({static_cast<int>(item), static_cast<double>(count)});
    program_.add_column(static_cast<double>(model_.types[pattern.type].cost) / unit_, entries);
    patterns_.push_back(std::move(pattern));
    return true;
  }

  /// Adds the best patterns at the starting prices, which alone may raise the bound.
  void generate_at_anchor(Meter& meter) {
    Prices raised = anchor_;
    for (double& price : raised.items) price *= 1.5;  // otherwise no pattern would be worth its cost
    generate(raised, raised, meter);
  }

  /// Solves, and adds patterns that would lower the cost. Returns false if it finds none, or the meter is spent.
  bool improve(Meter& meter) {
    if (!program_.solve(meter)) return false;
    const Prices actual = duals();
    forget_poor_patterns();
    // Wentges smoothing: price patterns near the best duals so far, and move towards the actual duals if none is found.
    for (const double share : {0.3, 0.65, 1.0}) {
      if (!whole_ && share < 1) continue;
      const Prices asked{between(anchor_.items, actual.items, share),
                         between(anchor_.supplies, actual.supplies, share)};
      if (generate(asked, actual, meter) > 0) return true;
      if (meter.spent()) break;
    }
    return false;
  }

  bool solve(Meter& meter) { return program_.solve(meter); }

  /// Restricts the program to the copies and supplies that `fleet` has left. The proof is no longer updated.
  void continue_from(const Fleet& fleet) {
    whole_ = false;
    left_ = fleet.left;
    supplies_ = fleet.supply.left;
    for (Index item = 0; item < model_.item_count(); ++item)
      program_.set_least(static_cast<int>(item), static_cast<double>(left_[item]));
    supply_rows_->set(supplies_);
  }

  [[nodiscard]] const Proof& proof() const { return proof_; }
  /// Whether more patterns could no longer raise the proof's bound.
  [[nodiscard]] bool is_settled() const { return cost() * (1 - 1e-7) <= static_cast<double>(proof_.bound()); }
  [[nodiscard]] double cost() const { return program_.objective() * unit_; }

  struct Use {
    const Load* pattern;
    double bins;
  };

  /// The solution, most used pattern first. Valid only if nothing was added since the last solve.
  [[nodiscard]] std::vector<Use> uses() const {
    std::vector<Use> used;
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      if (const double bins = program_.value(column_of(i)); bins > 1e-6) used.push_back({&patterns_[i], bins});
    }
    std::ranges::stable_sort(used, std::greater{}, &Use::bins);
    return used;
  }

 private:
  static std::vector<double> between(const std::vector<double>& from, const std::vector<double>& to, double share) {
    std::vector<double> mixed(from.size());
    for (std::size_t i = 0; i < mixed.size(); ++i) mixed[i] = from[i] + (to[i] - from[i]) * share;
    return mixed;
  }

  [[nodiscard]] Prices duals() const {
    Prices prices{.supplies = supply_rows_->prices()};
    for (Index item = 0; item < model_.item_count(); ++item)
      prices.items.push_back(program_.dual(static_cast<int>(item)) * unit_);
    return prices;
  }

  std::size_t generate(const Prices& asked, const Prices& actual, Meter& meter) {
    std::size_t added = 0;
    std::vector<double> possible(model_.types.size());
    std::vector<double> found(model_.types.size());
    for (Index type = 0; type < model_.type_count(); ++type) {
      if (model_.affordable(type, supplies_, 1) == 0) continue;
      if (meter.spent()) return added;
      const double break_even = asked.break_even(model_.types[type]);
      const double steps = std::min(search_steps_ / std::sqrt(model_.type_count()), meter.left());
      Knapsack::Result result = knapsack_.search(type, asked.items, left_, break_even * (1 + 1e-7), steps, meter);
      possible[type] = result.most_possible;
      found[type] = std::max(result.most_found, break_even);
      const double bar = actual.break_even(model_.types[type]) + 1e-6 * unit_;
      for (Load& load : result.loads) {
        if (worth_of(load.portions, actual.items) > bar && add(std::move(load))) ++added;
      }
    }
    if (!whole_) return added;
    proof_.keep_better({model_, asked, possible});
    // A search that was cut short proves little, but its results still tell good prices from bad.
    if (const Proof estimate(model_, asked, found); estimate.value() > anchor_value_) {
      anchor_ = estimate.prices();
      anchor_value_ = estimate.value();
    }
    return added;
  }

  /// Every pivot prices every column, so the columns with the highest reduced cost are dropped once there are many.
  void forget_poor_patterns() {
    const std::size_t enough = 3 * model_.items.size() + 100;
    if (patterns_.size() < 2 * enough) return;
    std::vector<double> losses;
    for (std::size_t i = 0; i < patterns_.size(); ++i) losses.push_back(program_.reduced_cost(column_of(i)));
    std::vector<double> sorted = losses;
    std::nth_element(sorted.begin(), sorted.begin() + static_cast<std::ptrdiff_t>(enough), sorted.end());
    const double most_loss = std::max(sorted[enough], 1e-5);
    std::vector<int> columns;
    std::vector<Load> kept;
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      if (losses[i] <= most_loss) {
        kept.push_back(std::move(patterns_[i]));
      } else {
        known_.erase({patterns_[i].type, patterns_[i].portions});
        columns.push_back(column_of(i));
      }
    }
    patterns_ = std::move(kept);
    program_.remove_columns(columns);
  }

  [[nodiscard]] int column_of(std::size_t pattern) const { return static_cast<int>(model_.items.size() + pattern); }

  const Model& model_;
  double unit_;
  LinearProgram program_;  // the first rows are the items; the first columns leave a copy unplaced
  std::optional<SupplyRows> supply_rows_;
  Knapsack knapsack_;
  std::vector<Load> patterns_;
  std::set<std::pair<Index, std::vector<Portion>>> known_;

  std::vector<Count> left_;
  std::vector<Amount> supplies_;
  bool whole_ = true;
  Proof proof_;
  Prices anchor_;
  double anchor_value_;
  double search_steps_;
};

/// Generates patterns until the meter is spent, and returns the best proof found, which may be `start`.
inline Proof pattern_proof(const Model& model, const Proof& start, Meter& meter) {
  PatternProgram program(model, start);
  program.generate_at_anchor(meter);
  while (program.improve(meter) && !program.is_settled()) {
  }
  return program.proof();
}

}  // namespace sim::detail::solver
