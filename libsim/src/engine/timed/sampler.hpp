#pragma once

#include <cmath>
#include <numbers>
#include <random>

#include "sim/model/scenario.hpp"

namespace sim::detail::timed {

/// Seeded draws. The standard's distributions differ between libraries, so these are worked out here.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : generator_(seed) {}

  Duration draw(const Delay& delay) {
    const std::vector<Duration>& values = delay.values;
    if (values.size() == 1) return values.front();
    if (delay.law == Delay::Law::OneOf) return values[generator_() % values.size()];
    const double first = std::chrono::duration<double>(values[0]).count();
    const double second = std::chrono::duration<double>(values[1]).count();
    if (delay.law == Delay::Law::Uniform)
      return std::clamp(whole_seconds(first - 0.5 + (second - first + 1) * fraction()), values[0], values[1]);
    constexpr double normal_p95 = 1.6448536269514722;
    const double radius = std::sqrt(-2 * std::log(fraction()));
    const double normal = radius * std::cos(2 * std::numbers::pi * fraction());
    return first > 0 ? whole_seconds(first * std::pow(second / first, normal / normal_p95)) : Duration{};
  }

  /// How long something lasts that ends, without regard to its age, at a rate for each month.
  Duration lifetime(double rate) {
    const double months = -std::log(fraction()) / rate;
    return whole_seconds(months * HourlyPrice::hours_per_month * 3600);
  }

  std::size_t pick(std::size_t count) { return generator_() % count; }

 private:
  /// Above zero and below one.
  double fraction() { return (static_cast<double>(generator_() >> 12U) + 0.5) * 0x1p-52; }

  static Duration whole_seconds(double seconds) {
    return std::chrono::seconds(
        std::llround(std::min(seconds, std::chrono::duration<double>(2 * longest_replay).count())));
  }

  std::mt19937_64 generator_;
};

}  // namespace sim::detail::timed
