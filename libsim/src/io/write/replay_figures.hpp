#pragma once

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "io/write/phrases.hpp"

// How a replay's figures are worded.

namespace sim::detail {

/// To the second: `38s`, `15m4s`, `2h`, `1d6h`.
inline std::string span_text(Duration span) {
  using Unit = std::pair<std::int64_t, char>;
  std::int64_t left = std::chrono::round<std::chrono::seconds>(span).count();
  std::string text;
  for (const auto& [size, letter] : {Unit{86'400, 'd'}, Unit{3600, 'h'}, Unit{60, 'm'}, Unit{1, 's'}}) {
    if (left >= size) text += fmt::format("{}{}", left / size, letter);
    left %= size;
  }
  return text.empty() ? "0s" : text;
}

struct ShownFigure {
  enum class Unit : std::uint8_t { Count, Dollars, Seconds, Share };

  std::string_view name;
  std::string_view title;
  Unit unit = Unit::Count;
  bool always = true;  ///< Or only if it is not zero.
};

inline constexpr std::array shown_figures{
    ShownFigure{"cost", "Cost", ShownFigure::Unit::Dollars},
    ShownFigure{"hourlyCost", "Hourly cost at the end", ShownFigure::Unit::Dollars},
    ShownFigure{"nodes", "Nodes at the end"},
    ShownFigure{"peakNodes", "Most nodes at once"},
    ShownFigure{"nodesLaunched", "Nodes launched"},
    ShownFigure{"nodesRemoved", "Nodes removed"},
    ShownFigure{.name = "launchFailures", .title = "Failed launches", .always = false},
    ShownFigure{.name = "interruptions", .title = "Spot interruptions", .always = false},
    ShownFigure{.name = "loops", .title = "Loops", .always = false},
    ShownFigure{"podStarts", "Pod starts"},
    ShownFigure{"evictions", "Evictions"},
    ShownFigure{"medianWaitSeconds", "Median wait", ShownFigure::Unit::Seconds},
    ShownFigure{"p95WaitSeconds", "95th percentile wait", ShownFigure::Unit::Seconds},
    ShownFigure{"maxWaitSeconds", "Longest wait", ShownFigure::Unit::Seconds},
    ShownFigure{"pendingPodSeconds", "Time Pending, all pods", ShownFigure::Unit::Seconds},
    ShownFigure{"pendingPods", "Pending at the end"},
    ShownFigure{"cpuUtilization", "CPU requested", ShownFigure::Unit::Share},
    ShownFigure{"memoryUtilization", "Memory requested", ShownFigure::Unit::Share}};

inline std::string seconds_text(double seconds) { return span_text(Duration(std::llround(seconds * 1000))); }
inline std::string cost_text(double usd) { return dollars(usd, usd < 10 ? 4 : 2); }

/// "cost is 2.5, and should be at most 2".
inline std::string unmet_text(const Replay::Check& check) {
  const Expectation& expected = check.expected;
  const double min = expected.min.value_or(0);
  const double max = expected.max.value_or(0);
  std::string bounds = min == max ? fmt::format("{}", min) : fmt::format("from {} to {}", min, max);
  if (!expected.min || !expected.max)
    bounds = expected.min ? fmt::format("at least {}", min) : fmt::format("at most {}", max);
  return fmt::format("{}{}{} is {:.10g}, and should be {}", expected.figure, expected.key.empty() ? "" : ".",
                     expected.key, check.value, bounds);
}

inline std::string figure_text(const ShownFigure& figure, double value) {
  switch (figure.unit) {
    case ShownFigure::Unit::Dollars: return cost_text(value);
    case ShownFigure::Unit::Seconds: return seconds_text(value);
    case ShownFigure::Unit::Share: return fmt::format("{:.0f}%", 100 * value);
    case ShownFigure::Unit::Count: break;
  }
  return fmt::format("{}", value);
}

}  // namespace sim::detail
