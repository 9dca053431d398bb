#pragma once

#include <set>
#include <vector>

#include "packing/bounds/knapsack.hpp"
#include "packing/bounds/supply_rows.hpp"
#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// The Gilmore-Gomory linear program: each column is a pattern, a feasible way to fill a bin, generated on demand.
class PatternProgram {
 public:
  /// The prices of `start` stabilise the duals of the first rounds, which would otherwise oscillate.
  PatternProgram(const Model& model, const Proof& start);

  /// Returns false if the program already has the pattern.
  bool add(Load pattern);

  /// Adds the best patterns at the starting prices, which alone may raise the bound.
  void generate_at_anchor(Meter& meter);

  /// Solves, and adds patterns that would lower the cost. Returns false if it finds none, or the meter is spent.
  bool improve(Meter& meter);
  bool solve(Meter& meter) { return program_.solve(meter); }

  /// Restricts the program to the copies and supplies that `fleet` has left. The proof is no longer updated.
  void continue_from(const Fleet& fleet);

  [[nodiscard]] const Proof& proof() const { return proof_; }
  /// Whether more patterns could no longer raise the proof's bound.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] double cost() const { return program_.objective() * unit_; }

  struct Use {
    const Load* pattern;
    double bins;
  };
  /// The solution, most used pattern first. Valid only if nothing was added since the last solve.
  [[nodiscard]] std::vector<Use> uses() const;

 private:
  [[nodiscard]] Prices duals() const;
  std::size_t generate(const Prices& asked, const Prices& actual, Meter& meter);
  void forget_poor_patterns();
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
Proof pattern_proof(const Model& model, const Proof& start, Meter& meter);

}  // namespace sim::detail::solver
