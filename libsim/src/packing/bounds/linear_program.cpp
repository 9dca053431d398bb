#include "packing/bounds/linear_program.hpp"

#include <ClpEventHandler.hpp>
#include <ClpFactorization.hpp>
#include <ClpSimplex.hpp>

namespace sim::detail::solver {
namespace {

/// Charges each pivot, and stops the solver when the meter is spent.
class PivotCounter : public ClpEventHandler {
 public:
  PivotCounter(Meter& meter, double steps_per_pivot) : meter_(&meter), steps_per_pivot_(steps_per_pivot) {}

  int event(Event what) override {
    constexpr int go_on = -1;
    if (what != endOfIteration) return go_on;
    meter_->charge(steps_per_pivot_);
    return meter_->spent() ? 0 : go_on;
  }
  [[nodiscard]] ClpEventHandler* clone() const override { return new PivotCounter(*this); }

 private:
  Meter* meter_;
  double steps_per_pivot_;
};

}  // namespace

LinearProgram::LinearProgram() : simplex_(std::make_unique<ClpSimplex>()) {
  simplex_->setLogLevel(0);
  simplex_->scaling(0);  // the callers' numbers are near one already
  simplex_->setPerturbation(50);
  // Dense blocks would go to the system's LAPACK, whose rounding may vary with its threads.
  simplex_->factorization()->setDenseThreshold(0);
}

LinearProgram::~LinearProgram() = default;

int LinearProgram::add_row(double least) {
  new_.least.push_back(least);
  return row_count() - 1;
}

int LinearProgram::add_column(double cost, std::span<const Entry> entries, double most) {
  new_.costs.push_back(cost);
  new_.most.push_back(most);
  for (const auto& [row, value] : entries) {
    new_.rows.push_back(row);
    new_.values.push_back(value);
  }
  new_.starts.push_back(static_cast<int>(new_.rows.size()));
  return simplex_->numberColumns() + static_cast<int>(new_.costs.size()) - 1;
}

void LinearProgram::set_least(int row, double least) {
  flush();
  simplex_->setRowLower(row, least);
  rows_moved_ = true;
}

void LinearProgram::set_cost(int column, double cost) {
  flush();
  simplex_->setObjectiveCoefficient(column, cost);
}

void LinearProgram::start_from(const std::vector<int>& basic_columns, const std::vector<int>& tight_rows) {
  flush();
  simplex_->createStatus();
  for (const int column : basic_columns) simplex_->setColumnStatus(column, ClpSimplex::basic);
  for (const int row : tight_rows) simplex_->setRowStatus(row, ClpSimplex::atLowerBound);
  rows_moved_ = true;
}

void LinearProgram::remove_columns(const std::vector<int>& columns) {
  flush();
  simplex_->deleteColumns(static_cast<int>(columns.size()), columns.data());
}

void LinearProgram::flush() {
  if (!new_.least.empty()) {
    const std::vector<int> no_entries(new_.least.size() + 1);
    simplex_->addRows(static_cast<int>(new_.least.size()), new_.least.data(), nullptr, no_entries.data(), nullptr,
                      nullptr);
  }
  if (!new_.costs.empty()) {
    simplex_->addColumns(static_cast<int>(new_.costs.size()), nullptr, new_.most.data(), new_.costs.data(),
                         new_.starts.data(), new_.rows.data(), new_.values.data());
  }
  new_ = {};
}

bool LinearProgram::solve(Meter& meter) {
  flush();
  if (simplex_->numberColumns() == 0) return true;  // Clp has no matrix then, and would read it without checking
  const double rows = simplex_->numberRows();
  const double entries = simplex_->getNumElements();
  const PivotCounter counter(meter, 1000 + 40 * rows + 1.5 * entries);
  simplex_->passInEventHandler(&counter);
  meter.charge(50'000 + 30 * entries);
  // New columns keep the last basis primal feasible, and changed row bounds keep it dual feasible.
  if (std::exchange(rows_moved_, false)) {
    simplex_->dual();
  } else {
    simplex_->primal();
  }
  return simplex_->isProvenOptimal();
}

int LinearProgram::row_count() const { return simplex_->numberRows() + static_cast<int>(new_.least.size()); }
double LinearProgram::objective() const { return simplex_->objectiveValue(); }
double LinearProgram::value(int column) const { return simplex_->primalColumnSolution()[column]; }
double LinearProgram::reduced_cost(int column) const { return simplex_->dualColumnSolution()[column]; }
double LinearProgram::dual(int row) const { return std::max(simplex_->dualRowSolution()[row], 0.0); }
bool LinearProgram::is_basic(int column) const { return simplex_->getColumnStatus(column) == ClpSimplex::basic; }
bool LinearProgram::is_tight(int row) const { return simplex_->getRowStatus(row) != ClpSimplex::basic; }
int LinearProgram::pivots() const { return simplex_->numberIterations(); }

}  // namespace sim::detail::solver
