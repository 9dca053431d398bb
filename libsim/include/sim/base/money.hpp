#pragma once

#include <compare>
#include <cstdint>

namespace sim {

/// Billionths of a US dollar an hour. An integer, so that sums and ties are exact.
struct HourlyPrice {
  std::int64_t nano_usd = 0;

  static constexpr std::int64_t per_dollar = 1'000'000'000;
  /// AWS prices a month at 730 hours.
  static constexpr double hours_per_month = 730;

  [[nodiscard]] constexpr double usd() const { return static_cast<double>(nano_usd) / per_dollar; }
  [[nodiscard]] constexpr double usd_per_month() const { return usd() * hours_per_month; }

  constexpr HourlyPrice& operator+=(HourlyPrice other) {
    nano_usd += other.nano_usd;
    return *this;
  }
  constexpr auto operator<=>(const HourlyPrice&) const = default;
};

}  // namespace sim
