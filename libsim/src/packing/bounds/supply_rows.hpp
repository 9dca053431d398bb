#pragma once

#include "packing/bounds/linear_program.hpp"
#include "packing/bounds/proof.hpp"

namespace sim::detail::solver {

/// The rows of a linear program that keep its bins within the supplies.
class SupplyRows {
 public:
  /// `Shared` omits the supplies that only one type uses: where a type is one column, its upper bound covers those.
  enum Which : std::uint8_t { Shared, All };

  SupplyRows(const Model& model, LinearProgram& program, Which which)
      : model_(model), program_(program), rows_(model.supplies.size()) {
    std::vector<int> users(rows_.size());
    for (const Model::Type& type : model.types) {
      for (const auto& [supply, amount] : type.uses) {
        ++users[supply];
        rows_[supply].unit = std::max(rows_[supply].unit, static_cast<double>(amount));
      }
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (users[i] > (which == Shared ? 1 : 0)) rows_[i].row = program.add_row(least(i, model.supplies[i]));
    }
  }

  [[nodiscard]] std::vector<LinearProgram::Entry> entries_of(Index type) const {
    std::vector<LinearProgram::Entry> entries;
    for (const auto& [supply, amount] : model_.types[type].uses) {
      if (rows_[supply].row) entries.push_back({*rows_[supply].row, least(supply, amount)});
    }
    return entries;
  }

  void set(const std::vector<Amount>& left) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].row) program_.set_least(*rows_[i].row, least(i, left[i]));
    }
  }

  [[nodiscard]] std::vector<double> prices() const {
    return map_to_vector(rows_, [&, unit = cost_unit(model_)](const Row& each) {
      return each.row ? program_.dual(*each.row) * unit / each.unit : 0;
    });
  }

 private:
  struct Row {
    std::optional<int> row;
    double unit = 1;
  };

  [[nodiscard]] double least(std::size_t supply, Amount amount) const {
    return -static_cast<double>(amount) / rows_[supply].unit;
  }

  const Model& model_;
  LinearProgram& program_;
  std::vector<Row> rows_;
};

}  // namespace sim::detail::solver
