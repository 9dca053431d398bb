#pragma once

#include "packing/branching/residual_model.hpp"

namespace sim::detail::solver {

/// A node of the search tree: a residual model, and the state of its linear program. A child starts as a copy of its
/// parent, and so from its parent's columns and basis.
struct Node {
  struct Column {
    std::shared_ptr<const Pattern> pattern;
    bool basic = false;
    double bins = 0;  ///< Its value in the last solution.
  };
  struct RowState {
    bool tight = false;
    bool falls_short = false;  ///< Whether the column that meets the row at a penalty is in the basis.
  };

  ResidualModel residual;
  /// No packing in this node costs less, unless it also costs at least as much as the best one known.
  Cost bound = 0;
  std::vector<Column> columns;
  std::vector<RowState> rows;  ///< Only `relax` knows their order.

  [[nodiscard]] std::size_t entries() const { return residual.entries() + columns.size(); }
};

}  // namespace sim::detail::solver
