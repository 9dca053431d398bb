#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include "packing/load.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

/// How a `Filler` scores an item against the remaining room. Both are measured as shares of the bin's capacity.
struct FitScore {
  enum Measure : std::uint8_t { DotProduct, Distance };

  Measure measure = DotProduct;
  /// Each item's worth, and each dimension's share in the bin's worth. Items worth more than the room that they take go
  /// first. If these are empty, a dimension's weight depends on how much of it is still to be packed.
  std::span<const double> worth;
  std::span<const double> shares;
  /// From 0, where large items go first, to 1, where only an item's proportions count.
  float evenness = 0;
};

/// Fills one bin at a time, always with the item that best matches the room that is left.
class Filler {
 public:
  explicit Filler(const Model& model) : model_(model) {}

  /// Adds copies from `stock` to `load`. The caller removes them from the stock.
  void fill(Load& load, std::span<const Portion> stock, const FitScore& score, Meter& meter);

 private:
  void gather(const Load& load, std::span<const Portion> stock);
  void weigh(const FitScore& score);

  const Model& model_;
  std::vector<Portion> offered_;  // the item in each row of `sizes_`
  Eigen::MatrixXf sizes_;         // has spare rows, to avoid reallocating for each bin
  Eigen::ArrayXf scale_;
  Eigen::ArrayXf weights_;
  Eigen::ArrayXf factors_;  // a score is a dot product times the item's factor, plus its offset
  Eigen::ArrayXf offsets_;
  Eigen::ArrayXf scores_;
  Eigen::ArrayXf excess_;
};

}  // namespace sim::detail::solver
