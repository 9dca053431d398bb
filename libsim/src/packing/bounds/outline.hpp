#pragma once

#include <vector>

#include <Eigen/Core>

#include "packing/model.hpp"

namespace sim::detail::solver {

/// A model drawn coarsely enough for the per-type program to stay small, however large the model is.
struct Outline {
  /// Types that count as one: those that differ only in the items that they allow, or a pool of free bins.
  struct Kind {
    std::vector<Index> types;
    Eigen::VectorXd capacity;
    double most = 0;  ///< Bins of it.
    bool pooled = false;
  };
  /// Items that the same kinds take.
  struct Clientele {
    BitSet kinds;
    std::vector<Index> items;
  };
  /// Items of one clientele and about one size.
  struct Lot {
    std::size_t clientele = 0;
    Eigen::VectorXd size;  ///< Their mean.
    double count = 0;
  };

  explicit Outline(const Model& model);

  /// One row for each item or type, in shares of the largest capacity. Bin limits follow the model's own dimensions.
  Eigen::MatrixXd sizes;
  Eigen::MatrixXd capacities;
  std::vector<Kind> kinds;
  std::vector<Clientele> clienteles;
  std::vector<Lot> lots;
};

}  // namespace sim::detail::solver
