#include <absl/time/time.h>
#include <fmt/format.h>

#include "sim/io/arguments.hpp"

namespace sim::detail {

std::optional<Time> parse_time(std::string_view text) {
  constexpr std::size_t date_length = 10;
  // Abseil also takes "infinite-future", and years that overflow a `Time`.
  if (text.size() <= date_length || text[4] != '-') return std::nullopt;
  std::string stamp(text);
  if (stamp[date_length] == ' ') stamp[date_length] = 'T';
  absl::Time instant;
  if (!absl::ParseTime(absl::RFC3339_full, stamp, &instant, nullptr)) return std::nullopt;
  return Time(std::chrono::seconds(absl::ToUnixSeconds(instant)));
}

std::string time_text(Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string duration_text(Duration length) {
  using Unit = std::pair<std::string_view, std::int64_t>;
  std::int64_t left = length.count();
  std::string text;
  for (const auto& [suffix, size] : {Unit{"h", 3'600'000}, Unit{"m", 60'000}, Unit{"s", 1000}, Unit{"ms", 1}}) {
    if (left >= size) text += fmt::format("{}{}", left / size, suffix);
    left %= size;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace sim::detail
