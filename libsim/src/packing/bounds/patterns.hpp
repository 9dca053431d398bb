#pragma once

#include <set>
#include <vector>

#include "packing/bounds/knapsack.hpp"
#include "packing/bounds/supply_rows.hpp"
#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// The linear program whose columns are whole ways to fill a bin. It generates them as it needs them.
class PatternProgram {
 public:
  /// The prices of `start` steady those of the first rounds, which would otherwise swing wildly.
  PatternProgram(const Model& model, const Proof& start);

  /// Returns false if it has that pattern.
  bool add(Load pattern);

  /// Adds the patterns that are best at the prices that it started from. That alone may raise the bound.
  void generate_at_anchor(Meter& meter);

  /// Solves, and adds patterns that would lower the cost. Returns false if it finds none, or the meter is spent.
  bool improve(Meter& meter);
  bool solve(Meter& meter) { return program_.solve(meter); }

  /// From now on it packs only what the fleet has left, and proves nothing more.
  void continue_from(const Fleet& fleet);

  [[nodiscard]] const Proof& proof() const { return proof_; }
  /// Whether more patterns could no longer raise the proof's bound.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] double cost() const { return program_.objective() * unit_; }

  struct Use {
    const Load* pattern;
    double bins;
  };
  /// The solution, the most used pattern first. Nothing may have been added since the last solve.
  [[nodiscard]] std::vector<Use> uses() const;

 private:
  [[nodiscard]] Prices duals() const;
  std::size_t generate(const Prices& asked, const Prices& actual, Meter& meter);
  void forget_poor_patterns();
  [[nodiscard]] int column_of(std::size_t pattern) const { return static_cast<int>(model_.items.size() + pattern); }

  const Model& model_;
  double unit_;
  LinearProgram program_;  // its first rows are the items, and its first columns leave one out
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

/// Generates patterns while the meter lasts, and returns the best proof met on the way, which may be `start`.
Proof pattern_proof(const Model& model, const Proof& start, Meter& meter);

}  // namespace sim::detail::solver
