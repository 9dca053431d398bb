#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "sim/base/quantity.hpp"

namespace sim {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

namespace detail {

/// Reads an RFC 3339 time, to the second: `2026-06-01T12:00:00Z`, `2026-06-01T21:00:00.5+09:00`.
inline std::optional<Time> parse_time(std::string_view text) {
  using namespace std::chrono;
  bool valid = true;
  const auto digits = [&](std::string_view in, std::size_t at, std::size_t count, unsigned most) {
    unsigned value = 0;
    const char* end = in.data() + at + count;
    valid = valid && std::from_chars(in.data() + at, end, value).ptr == end && value <= most;
    return value;
  };
  if (text.size() < 20 || text[4] != '-' || text[7] != '-' || text[13] != ':' || text[16] != ':') return std::nullopt;
  const year_month_day date{year(static_cast<int>(digits(text, 0, 4, 9999))), month(digits(text, 5, 2, 12)),
                            day(digits(text, 8, 2, 31))};
  Duration clock = hours(digits(text, 11, 2, 23)) + minutes(digits(text, 14, 2, 59)) + seconds(digits(text, 17, 2, 60));

  const std::string_view offset = text.substr(std::min(text.find_first_not_of(".0123456789", 19), text.size()));
  const bool is_whole = offset.size() == 5 || (offset.size() == 6 && offset[3] == ':');  // `date +%z` has no colon
  if (is_whole && (offset[0] == '+' || offset[0] == '-')) {
    const Duration ahead = hours(digits(offset, 1, 2, 23)) + minutes(digits(offset, offset.size() - 2, 2, 59));
    clock += offset[0] == '+' ? -ahead : ahead;
  } else if (offset != "Z" && offset != "z") {
    return std::nullopt;
  }
  if (!valid || !date.ok()) return std::nullopt;
  return sys_days(date) + clock;
}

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

}  // namespace detail
}  // namespace sim
