#pragma once

#include <algorithm>

#include "sim/model/replay.hpp"

namespace sim::detail::timed {

/// The least, mean and most of each level over a stretch of time.
class Interval {
 public:
  using Levels = Replay::Sample::Levels;

  /// Levels that last for no time still count toward the least and the most.
  void add(const Levels& least, const Levels& mean, const Levels& most, Duration length) {
    const auto weight = static_cast<double>(length.count());
    for (std::size_t i = 0; i < sum_.size(); ++i) {
      least_[i] = is_empty_ ? least[i] : std::min(least_[i], least[i]);
      most_[i] = is_empty_ ? most[i] : std::max(most_[i], most[i]);
      sum_[i] += mean[i] * weight;
    }
    length_ += weight;
    is_empty_ = false;
  }
  void add(const Levels& levels, Duration length) { add(levels, levels, levels, length); }

  [[nodiscard]] Replay::Sample sample(Duration at, double cost) const {
    Levels mean = most_;
    for (std::size_t i = 0; i < mean.size() && length_ > 0; ++i)
      mean[i] = std::clamp(sum_[i] / length_, least_[i], most_[i]);
    const auto count = [&](std::size_t level) { return static_cast<std::int64_t>(most_[level]); };
    return {at,      count(0), count(1), count(2), HourlyPrice::of_usd(mean[3]), cost, mean[4], mean[5], mean[6],
            mean[7], least_,   mean,     most_};
  }

 private:
  Levels least_{};
  Levels sum_{};
  Levels most_{};
  double length_ = 0;
  bool is_empty_ = true;
};

}  // namespace sim::detail::timed
