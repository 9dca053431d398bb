#pragma once

#include "packing/bounds/linear_program.hpp"

namespace sim::detail::solver {

/// The primal simplex method with an explicit inverse, for programs of a few dozen rows. A search solves thousands of
/// them, and Clp takes longer to set one up than this takes to solve it. It minimises over non-negative columns,
/// subject to a lower bound on each row. A row may fall short at a penalty, so there is always a solution.
class DenseSimplex {
 public:
  using Entry = LinearProgram::Entry;

  DenseSimplex(std::vector<double> least, double penalty);

  void add_column(double cost, std::span<const Entry> entries);
  /// Starts from a basis with the first `columns` columns in place of the slacks of `tight_rows`, if that is feasible.
  void start_from(std::size_t columns, std::vector<std::size_t> tight_rows);
  /// Gives up after many pivots, and then leaves a solution that is not optimal.
  void solve(Meter& meter);

  [[nodiscard]] double objective() const;
  /// Never negative.
  [[nodiscard]] double dual(std::size_t row) const { return std::max(duals_[row], 0.0); }
  [[nodiscard]] double reduced_cost(std::size_t column) const { return reduced(first_added() + column); }
  /// The columns in the basis, each with its value.
  [[nodiscard]] std::vector<std::pair<std::size_t, double>> basic_columns() const;
  /// The rows whose slack is not in the basis.
  [[nodiscard]] std::vector<std::size_t> tight_rows() const;

 private:
  /// Each row has two variables before the added columns: its surplus, and then its shortfall.
  [[nodiscard]] std::size_t first_added() const { return 2 * rows_; }
  [[nodiscard]] std::span<const Entry> entries_of(std::size_t variable) const {
    return {entries_.data() + starts_[variable], entries_.data() + starts_[variable + 1]};
  }
  [[nodiscard]] double reduced(std::size_t variable) const;
  void start_from_slacks();
  /// Sets `direction_` to a variable's column in terms of the basis.
  void express(std::size_t variable);
  [[nodiscard]] std::optional<std::size_t> leaving_position() const;
  void pivot(std::size_t variable, std::size_t position);
  void compute_duals();

  std::size_t rows_;
  std::vector<double> least_;
  std::vector<double> costs_;
  std::vector<std::size_t> starts_{0};
  std::vector<Entry> entries_;

  std::vector<std::size_t> basis_;
  std::vector<double> inverse_;  // row by row
  std::vector<double> values_;   // of the variables in `basis_`
  std::vector<double> duals_;
  std::vector<double> direction_;
};

}  // namespace sim::detail::solver
