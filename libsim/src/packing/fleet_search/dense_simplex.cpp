#include "packing/fleet_search/dense_simplex.hpp"

#include <array>
#include <cmath>

namespace sim::detail::solver {
namespace {

constexpr double least_pivot = 1e-7;
constexpr double least_gain = 1e-11;

}  // namespace

DenseSimplex::DenseSimplex(std::vector<double> least, double penalty)
    : rows_(least.size()), least_(std::move(least)), duals_(rows_), direction_(rows_) {
  for (std::size_t row = 0; row < rows_; ++row) {
    // Easing each row by a different trifle keeps the method from cycling.
    least_[row] -= 1e-8 * (1 + std::fmod(static_cast<double>(row) * 0.618034, 1.0));
    add_column(0, std::array{Entry{static_cast<int>(row), -1}});
    add_column(penalty, std::array{Entry{static_cast<int>(row), 1}});
  }
  start_from_slacks();
}

void DenseSimplex::add_column(double cost, std::span<const Entry> entries) {
  costs_.push_back(cost);
  entries_.insert(entries_.end(), entries.begin(), entries.end());
  starts_.push_back(entries_.size());
}

void DenseSimplex::start_from_slacks() {
  basis_.resize(rows_);
  values_.resize(rows_);
  inverse_.assign(rows_ * rows_, 0);
  for (std::size_t row = 0; row < rows_; ++row) {
    const bool falls_short = least_[row] > 0;
    basis_[row] = 2 * row + (falls_short ? 1 : 0);
    inverse_[row * rows_ + row] = falls_short ? 1 : -1;
    values_[row] = std::abs(least_[row]);
  }
}

void DenseSimplex::start_from(std::size_t columns, std::vector<std::size_t> tight_rows) {
  for (std::size_t column = 0; column < columns && !tight_rows.empty(); ++column) {
    express(first_added() + column);
    const auto row = std::ranges::max_element(tight_rows, {}, [&](std::size_t i) { return std::abs(direction_[i]); });
    if (std::abs(direction_[*row]) < least_pivot) continue;
    pivot(first_added() + column, *row);
    tight_rows.erase(row);
  }
  for (std::size_t i = 0; i < rows_; ++i) {
    if (values_[i] >= 0) continue;
    if (basis_[i] < first_added()) {  // a negative surplus is a shortfall, and the other way round
      express(basis_[i] ^ 1U);
      pivot(basis_[i] ^ 1U, i);
    } else if (values_[i] < -1e-6) {
      return start_from_slacks();
    }
  }
}

void DenseSimplex::solve(Meter& meter) {
  compute_duals();
  for (std::size_t pivots = 0; pivots < 20 * rows_; ++pivots) {
    meter.charge(rows_ * rows_ / 2 + entries_.size());
    std::size_t entering = 0;
    double lowest = 0;
    for (std::size_t variable = 0; variable < costs_.size(); ++variable) {
      if (const double cost = reduced(variable); cost < lowest) std::tie(lowest, entering) = std::pair(cost, variable);
    }
    if (lowest > -least_gain) return;
    express(entering);
    const std::optional<std::size_t> position = leaving_position();
    if (!position) return;
    pivot(entering, *position);
    for (std::size_t row = 0; row < rows_; ++row) duals_[row] += lowest * inverse_[*position * rows_ + row];
  }
}

double DenseSimplex::objective() const {
  double total = 0;
  for (std::size_t i = 0; i < rows_; ++i) total += costs_[basis_[i]] * values_[i];
  return total;
}

std::vector<std::pair<std::size_t, double>> DenseSimplex::basic_columns() const {
  std::vector<std::pair<std::size_t, double>> columns;
  for (std::size_t i = 0; i < rows_; ++i) {
    if (basis_[i] >= first_added()) columns.emplace_back(basis_[i] - first_added(), values_[i]);
  }
  return columns;
}

std::vector<std::size_t> DenseSimplex::tight_rows() const {
  std::vector<bool> is_slack(rows_);
  for (const std::size_t variable : basis_) {
    if (variable < first_added()) is_slack[variable / 2] = true;
  }
  std::vector<std::size_t> tight;
  for (std::size_t row = 0; row < rows_; ++row) {
    if (!is_slack[row]) tight.push_back(row);
  }
  return tight;
}

double DenseSimplex::reduced(std::size_t variable) const {
  double cost = costs_[variable];
  for (const auto& [row, value] : entries_of(variable)) cost -= duals_[row] * value;
  return cost;
}

void DenseSimplex::express(std::size_t variable) {
  std::ranges::fill(direction_, 0);
  for (const auto& [row, value] : entries_of(variable)) {
    for (std::size_t i = 0; i < rows_; ++i) direction_[i] += inverse_[i * rows_ + row] * value;
  }
}

std::optional<std::size_t> DenseSimplex::leaving_position() const {
  std::optional<std::size_t> position;
  double shortest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < rows_; ++i) {
    if (direction_[i] < least_pivot) continue;
    const double step = (std::max(values_[i], 0.0) + 1e-12) / direction_[i];  // a tie goes to the larger pivot
    if (step < shortest) std::tie(shortest, position) = std::pair(step, i);
  }
  return position;
}

void DenseSimplex::pivot(std::size_t variable, std::size_t position) {
  const std::size_t rows = rows_;
  const double scale = 1 / direction_[position];
  double* const source = &inverse_[position * rows];
  for (std::size_t row = 0; row < rows; ++row) source[row] *= scale;
  values_[position] *= scale;
  for (std::size_t i = 0; i < rows; ++i) {
    const double factor = direction_[i];
    if (i == position || std::abs(factor) < 1e-14) continue;
    double* const target = &inverse_[i * rows];
    for (std::size_t row = 0; row < rows; ++row) target[row] -= factor * source[row];
    values_[i] -= factor * values_[position];
  }
  basis_[position] = variable;
}

void DenseSimplex::compute_duals() {
  std::ranges::fill(duals_, 0);
  for (std::size_t i = 0; i < rows_; ++i) {
    const double cost = costs_[basis_[i]];
    for (std::size_t row = 0; row < rows_ && cost != 0; ++row) duals_[row] += cost * inverse_[i * rows_ + row];
  }
}

}  // namespace sim::detail::solver
