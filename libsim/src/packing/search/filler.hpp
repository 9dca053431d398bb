#pragma once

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
  void fill(Load& load, std::span<const Portion> stock, const FitScore& score, Meter& meter) {
    gather(load, stock);
    const Eigen::Index rows = std::ssize(offered_);
    meter.charge(200 + 4 * stock.size() + offered_.size() * (10 + 2 * model_.dimensions));
    if (rows == 0) return;
    weigh(score);
    auto scores = scores_.head(rows);
    auto excess = excess_.head(rows);
    auto offsets = offsets_.head(rows);
    while (true) {
      scores = 0;
      excess = 0;
      for (Eigen::Index d = 0; d < scale_.size(); ++d) {
        const float room = static_cast<float>(load.room[d]) * scale_[d];
        const auto column = sizes_.col(d).head(rows).array();
        scores += column * (room * weights_[d]);
        excess = excess.max(column - room);
      }
      // Rounding to floats preserves order, so this rules out no item that fits.
      scores = scores * factors_.head(rows) + offsets + (excess * 1e30F).min(1) * ruled_out;
      meter.charge(80 + rows * (3 + scale_.size()) / 3);
      const float best = scores.maxCoeff();
      if (best < ruled_out / 2) return;
      const Eigen::Index row = std::find(scores.data(), scores.data() + rows, best) - scores.data();
      Portion& chosen = offered_[row];
      // If many copies fit, add a quarter of them at once and then rescore.
      const Count most = load.room_for(model_, chosen.item, packing::max_copies);
      const Count copies = std::min(chosen.count, (most + 3) / 4);
      if (copies > 0) load.add(model_, chosen.item, copies);
      if ((chosen.count -= copies) == 0 || copies == most) offsets[row] = ruled_out;
    }
  }

 private:
  static constexpr float ruled_out = -1e30F;

  void gather(const Load& load, std::span<const Portion> stock) {
    const auto dimensions = static_cast<Eigen::Index>(model_.dimensions);
    if (sizes_.rows() < std::ssize(stock)) {
      sizes_.resize(std::ssize(stock), dimensions);
      for (Eigen::ArrayXf* column : {&factors_, &offsets_, &scores_, &excess_}) column->resize(std::ssize(stock));
    }
    scale_.resize(dimensions);
    weights_.setZero(dimensions);
    for (Eigen::Index d = 0; d < dimensions; ++d)
      scale_[d] = 1 / std::max(static_cast<float>(model_.capacity(load.type)[d]), 1.0F);
    offered_.clear();
    for (const Portion& each : stock) {
      const Vector size = model_.size(each.item);
      if (!model_.allows(load.type, each.item) || !fits(size, load.room.data())) continue;
      for (Eigen::Index d = 0; d < dimensions; ++d) {
        const float share = sizes_(std::ssize(offered_), d) = static_cast<float>(size[d]) * scale_[d];
        weights_[d] += share * static_cast<float>(each.count);
      }
      offered_.push_back(each);
    }
  }

  void weigh(const FitScore& score) {
    const Eigen::Index rows = std::ssize(offered_);
    const auto sizes = sizes_.topRows(rows);
    auto factors = factors_.head(rows);
    auto squares = excess_.head(rows);
    weights_ /= std::max(weights_.maxCoeff(), 1e-30F);
    weights_ = weights_.square();
    weights_ /= std::max(weights_.sum(), 1e-30F);
    if (!score.shares.empty()) {
      const Eigen::ArrayXf shares = Eigen::Map<const Eigen::ArrayXd>(score.shares.data(), scale_.size()).cast<float>();
      const Eigen::ArrayXf rates = shares + 0.02F * weights_;
      factors = sizes.lazyProduct(rates.matrix()).array().max(1e-12F).inverse();
      for (Eigen::Index i = 0; i < rows; ++i) factors[i] *= static_cast<float>(score.worth[offered_[i].item]);
      factors /= std::max(factors.maxCoeff(), 1e-30F);
      factors = factors.square().square() + 1e-12F;  // worth per size counts for more than a good match
      weights_ = (weights_ + shares.sqrt()) / 2;
    } else {
      factors = 1;
    }
    squares = sizes.cwiseAbs2().lazyProduct(weights_.matrix());
    offsets_.head(rows) = 0;
    if (score.measure == FitScore::Distance) offsets_.head(rows) = -squares / 2;
    if (score.evenness > 0) factors *= (squares.max(1e-20F).log() * (-score.evenness / 2)).exp();
  }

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
