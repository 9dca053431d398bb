#pragma once

#include <memory>
#include <span>

#include "packing/meter.hpp"

class ClpSimplex;

namespace sim::detail::solver {

/// Minimises over non-negative columns, subject to a lower bound on each row. Rows and columns may be added between
/// solves, and each solve starts from the last basis. This is the only code that uses Clp.
class LinearProgram {
 public:
  struct Entry {
    int row = 0;
    double value = 0;
  };

  LinearProgram();
  LinearProgram(const LinearProgram&) = delete;
  LinearProgram& operator=(const LinearProgram&) = delete;
  ~LinearProgram();

  int add_row(double least);
  int add_column(double cost, std::span<const Entry> entries, double most = std::numeric_limits<double>::max());
  void set_least(int row, double least);
  void set_cost(int column, double cost);
  /// Later columns are renumbered. None of `columns` may be in the basis.
  void remove_columns(const std::vector<int>& columns);

  /// Makes the next solve start from the basis of a similar program: these columns, and the slacks of the rows that are
  /// not listed. The solver repairs a basis that is singular or incomplete.
  void start_from(const std::vector<int>& basic_columns, const std::vector<int>& tight_rows);

  /// Returns false if it stopped short of the optimum.
  bool solve(Meter& meter);

  [[nodiscard]] int row_count() const;
  [[nodiscard]] double objective() const;
  [[nodiscard]] double value(int column) const;
  [[nodiscard]] double reduced_cost(int column) const;
  /// Never negative.
  [[nodiscard]] double dual(int row) const;
  [[nodiscard]] bool is_basic(int column) const;
  /// Whether the row's slack is outside the basis.
  [[nodiscard]] bool is_tight(int row) const;
  /// How many pivots the last solve made.
  [[nodiscard]] int pivots() const;

 private:
  void flush();

  std::unique_ptr<ClpSimplex> simplex_;
  bool rows_moved_ = false;
  struct {
    std::vector<double> least;
    std::vector<double> costs;
    std::vector<double> most;
    std::vector<int> starts{0};
    std::vector<int> rows;
    std::vector<double> values;
  } new_;
};

}  // namespace sim::detail::solver
