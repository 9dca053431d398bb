#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "sim/base/quantity.hpp"
#include "sim/base/text.hpp"

namespace sim {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

namespace detail {

/// Reads a duration as Kubernetes writes one: `30s`, `1h30m`, `0.5h`.
inline std::optional<Duration> parse_duration(std::string_view text) {
  using Unit = std::pair<std::string_view, std::int64_t>;
  constexpr std::array units{Unit{"ms", 1}, Unit{"s", 1000}, Unit{"m", 60'000}, Unit{"h", 3'600'000}};
  constexpr std::int64_t most_thousandths = 1'000'000'000'000;
  if (text == "0") return Duration{};
  if (text.empty()) return std::nullopt;
  Duration total{};
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(number.size());
    const auto thousandths = parse_quantity(number, 3);
    const auto* unit = std::ranges::find_if(units, [&](const Unit& each) { return text.starts_with(each.first); });
    if (!thousandths || *thousandths > most_thousandths || unit == units.end()) return std::nullopt;
    total += Duration(*thousandths * unit->second / 1000);
    text.remove_prefix(unit->first.size());
  }
  return total;
}

/// "45s", "12m", "3h".
inline std::string describe(Duration duration) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(duration).count();
  if (seconds < 120) return fmt::format("{}s", seconds);
  return seconds < 7200 ? fmt::format("{}m", seconds / 60) : fmt::format("{}h", seconds / 3600);
}

}  // namespace detail
}  // namespace sim
