#pragma once

#include <deque>
#include <map>

#include "packing/bounds/knapsack.hpp"
#include "packing/bounds/linear_program.hpp"
#include "packing/fleet_search/subproblem.hpp"

namespace sim::detail::solver {

/// Bounds subproblems by the linear program over patterns, with a row for each item, supply and limit. As in `Proof`,
/// the program only suggests prices, and the bound follows from them by Lagrangian duality.
class Relaxation {
 public:
  /// `likely_cost` is positive, and of about the optimum's size.
  Relaxation(const Model& model, double likely_cost);

  /// Bounds the subproblem's packings that include the bins of `bought`. It stops once the bound reaches `cutoff`, and
  /// drops the types that only a packing of that cost or more can use.
  void solve(Subproblem& subproblem, const Fleet& bought, Cost cutoff, Meter& meter);

 private:
  struct SupplyRow {
    int row = 0;  // zero for a supply that no type uses
    double unit = 1;
  };
  struct Column {
    int index = 0;  // in the program
    const Load* pattern = nullptr;
  };

  void set_up(const Subproblem& subproblem, const Fleet& bought);
  void add_column(const Load& pattern, const Subproblem& subproblem);
  /// Sets `worth_` to the items' prices in bins of a type, and returns what they must come to for the bin to pay.
  double price(Index type, const Subproblem& subproblem);
  bool add_known_patterns(const Subproblem& subproblem, const Fleet& bought, Meter& meter);
  /// Returns false if it found no pattern. If it came to every type, it also raises the bound.
  bool add_new_patterns(Subproblem& subproblem, const Fleet& bought, Cost cutoff, Meter& meter);
  void prove(Subproblem& subproblem, const Fleet& bought, Cost cutoff) const;
  const Load& remember(Load pattern);
  [[nodiscard]] Cost round_up(double cost) const;

  const Model& model_;
  double scale_;
  Cost grain_ = 0;
  std::vector<SupplyRow> supply_rows_;
  std::size_t first_limit_row_;
  Knapsack knapsack_;
  std::map<std::pair<Index, std::vector<Portion>>, Load> patterns_;
  std::vector<std::deque<const Load*>> recent_;  // for each type, the patterns that were found last
  std::vector<Index> order_;                     // the types, those that last had a profitable pattern first

  // The program that is being solved.
  std::optional<LinearProgram> program_;
  std::vector<double> least_;
  std::vector<Column> columns_;
  std::vector<double> worth_;
  std::vector<double> losses_;  // for each type, the least by which a bin's cost exceeds its worth; may be negative
  std::vector<LinearProgram::Entry> entries_;
};

}  // namespace sim::detail::solver
