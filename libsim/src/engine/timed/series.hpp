#pragma once

#include <algorithm>

#include "sim/model/scenario.hpp"

namespace sim::detail::timed {

inline auto point_after(const Series& series, Duration time) {
  return std::ranges::upper_bound(series.points, time, {}, &Series::Point::at);
}

inline double value_at(const Series& series, Duration time) {
  const auto next = point_after(series, time);
  if (next == series.points.begin()) return next->value;
  const Series::Point& last = *(next - 1);
  if (!series.linear || next == series.points.end()) return last.value;
  return last.value + (next->value - last.value) * static_cast<double>((time - last.at).count()) /
                          static_cast<double>((next->at - last.at).count());
}

/// The first time after `time` at which the value may be another. `Duration::max()` if there is none.
inline Duration next_change(const Series& series, Duration time) {
  const auto next = point_after(series, time);
  if (next == series.points.end()) return Duration::max();
  const bool is_moving = series.linear && next != series.points.begin() && (next - 1)->value != next->value;
  return is_moving ? time + Duration(1) : next->at;
}

}  // namespace sim::detail::timed
