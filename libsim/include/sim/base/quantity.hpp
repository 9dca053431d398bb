#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/symbol.hpp"

namespace sim::detail {

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr std::int64_t mebibyte = kibibyte * kibibyte;
inline constexpr std::int64_t gibibyte = kibibyte * mebibyte;
/// The largest quantity accepted: 4 EiB.
inline constexpr std::int64_t max_quantity = std::int64_t{1} << 62;

/// Reads a Kubernetes quantity (`250m`, `1.5Gi`, `12e6`) in units of 10^-decimals, rounded up as the API server does.
/// Returns nullopt for text that is not a quantity, is negative, or exceeds `max_quantity`.
inline std::optional<std::int64_t> parse_quantity(std::string_view text, int decimals = 0) {
  __extension__ using Wide = unsigned __int128;
  constexpr Wide digit_limit = Wide{1} << 66;  // leaves room for the 60 bits of "Ei"
  if (text.starts_with('+')) text.remove_prefix(1);

  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view suffix = text.substr(number.size());
  if (number.empty() || number == "." || number.find('.') != number.rfind('.')) return std::nullopt;
  Wide value = 0;
  std::int64_t exponent = decimals;
  bool fraction = false;
  for (const char digit : number) {
    if (digit == '.') {
      fraction = true;
    } else if (value < digit_limit / 10) {
      value = value * 10 + static_cast<unsigned>(digit - '0');
      exponent -= fraction ? 1 : 0;
    } else if (!fraction) {
      ++exponent;
    }
  }

  constexpr std::string_view binary = "KMGTPE";
  constexpr std::string_view decimal = "num kMGTPE";
  if (suffix.size() == 2 && suffix[1] == 'i' && binary.find(suffix[0]) != std::string_view::npos) {
    value <<= 10 * (binary.find(suffix[0]) + 1);
  } else if (suffix.size() == 1 && suffix != " " && decimal.find(suffix) != std::string_view::npos) {
    exponent += 3 * (static_cast<std::int64_t>(decimal.find(suffix)) - 3);
  } else if (!suffix.empty()) {
    const auto power = suffix[0] == 'e' || suffix[0] == 'E' ? parse_integer(suffix.substr(1)) : std::nullopt;
    if (!power) return std::nullopt;
    exponent += std::clamp<std::int64_t>(*power, -100, 100);
  }

  for (; exponent < 0 && value > 1; ++exponent) value = (value + 9) / 10;
  for (; exponent > 0 && value <= max_quantity; --exponent) value *= 10;
  if (value > max_quantity) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

/// `2` or `1930m`.
inline std::string format_millis(std::int64_t millis) {
  return millis % 1000 == 0 ? std::to_string(millis / 1000) : std::to_string(millis) + "m";
}

/// The shortest exact form with a binary suffix: `17Gi`, `3246Mi`, `1000`.
inline std::string format_bytes(std::int64_t bytes) {
  constexpr std::array suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi"};
  std::size_t step = 0;
  for (; bytes != 0 && bytes % kibibyte == 0 && step + 1 < suffixes.size(); ++step) bytes /= kibibyte;
  return std::to_string(bytes) + suffixes[step];
}

}  // namespace sim::detail
