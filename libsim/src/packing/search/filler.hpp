#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include "packing/load.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

/// How a `Filler` scores an item against the room that is left. Both are taken as shares of the bin's capacity.
struct Taste {
  enum Measure : std::uint8_t { DotProduct, Distance };

  Measure measure = DotProduct;
  /// What each item is worth, and the share of each dimension in the worth of the bin. Items that are worth more than
  /// the room that they take go first. Without them, a dimension weighs by how much of it is still to be packed.
  std::span<const double> worth;
  std::span<const double> shares;
  /// From 0, where large items go first, to 1, where only an item's proportions count.
  float evenness = 0;
};

/// Fills one bin at a time, always with the item that best matches the room that is left.
class Filler {
 public:
  explicit Filler(const Model& model) : model_(model) {}

  /// Adds to the load from the stock, which it leaves as it is.
  void fill(Load& load, std::span<const Portion> stock, const Taste& taste, Meter& meter);

 private:
  void gather(const Load& load, std::span<const Portion> stock);
  void weigh(const Taste& taste);

  const Model& model_;
  std::vector<Portion> offered_;  // one for each row
  Eigen::MatrixXf sizes_;         // with spare rows, so that it is not made again for each bin
  Eigen::ArrayXf scale_;
  Eigen::ArrayXf weights_;
  Eigen::ArrayXf factors_;  // a score is a dot product times the item's factor, plus its offset
  Eigen::ArrayXf offsets_;
  Eigen::ArrayXf scores_;
  Eigen::ArrayXf excess_;
};

}  // namespace sim::detail::solver
