#pragma once

#include <Eigen/Core>

#include "packing/model.hpp"

namespace sim::detail::solver {

/// A model with its types and items aggregated, so that the per-type program stays small however large the model is.
struct AggregateModel {
  /// Types treated as one: those that differ only in the items that they allow, or a pool of free bins.
  struct Kind {
    std::vector<Index> types;
    Eigen::VectorXd capacity;
    double most = 0;  ///< How many bins of this kind can be bought.
    bool pooled = false;
  };
  /// Items that fit the same kinds.
  struct ItemClass {
    BitSet kinds;
    std::vector<Index> items;
  };
  /// Items of one class with about the same proportions.
  struct Lot {
    std::size_t item_class = 0;
    Eigen::VectorXd size;  ///< The mean size.
    double count = 0;
  };

  explicit AggregateModel(const Model& model);

  /// One row for each item or type, in shares of the largest capacity. Bin limits follow the model's own dimensions.
  Eigen::MatrixXd sizes;
  Eigen::MatrixXd capacities;
  std::vector<Kind> kinds;
  std::vector<ItemClass> item_classes;
  std::vector<Lot> lots;
};

}  // namespace sim::detail::solver
