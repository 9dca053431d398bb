#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "sim/base/symbol.hpp"

template <>
struct fmt::formatter<sim::Symbol> : fmt::formatter<std::string_view> {
  auto format(sim::Symbol symbol, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(symbol.text(), context);
  }
};

namespace sim::detail {

inline bool is_literal_glob(std::string_view pattern) {
  return std::ranges::none_of(pattern, [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; });
}

/// Shell-style matching with `*`, `?` and `[...]`.
inline bool glob_matches(const std::string& pattern, std::string_view text) {
  if (is_literal_glob(pattern)) return pattern == text;
  return fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

inline std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

/// Splits at LF, or at CR if there is no LF. A line keeps the `\r` of a CRLF.
inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, text.find('\n') != std::string_view::npos ? "\n" : "\r");
}

inline std::string_view trim(std::string_view text, std::string_view junk = " \t\r\n") {
  text.remove_prefix(std::min(text.find_first_not_of(junk), text.size()));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

/// "1 pod", "3 pods".
inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a, b, c and 4 more".
template <class Range>
std::string list_some(const Range& items, std::size_t most = 3) {
  std::string text;
  std::size_t shown = 0;
  for (const auto& item : items) {
    if (shown == most) return fmt::format("{} and {} more", text, std::size(items) - shown);
    text += fmt::format("{}{}", shown++ == 0 ? "" : ", ", item);
  }
  return text;
}

}  // namespace sim::detail
