#pragma once

#include <array>
#include <map>
#include <string>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

// What the texts of several results share.

namespace sim::detail {

/// A table with more rows has its similar rows merged, or is cut.
inline constexpr std::size_t most_rows = 25;

using Counts = std::map<std::string, std::size_t>;

/// "12 shop/web, 3 shop/cart and 2 more", the most frequent first.
std::string list_counts(const Counts& counts, std::size_t most);

std::string dollars(double amount, int decimals);

std::string hourly(HourlyPrice price);

std::string cut_notice(std::size_t rows);

std::string pending_list(std::string_view title, const std::vector<PendingPod>& pods);

/// To the second: `38s`, `15m4s`, `2h`, `1d6h`.
std::string span_text(Duration span);
/// A line for the similar events of each second. Unless `whole` is set, repeats are collapsed and minor events are
/// left out until it fits a screen.
std::string timeline_text(const Replay& result, bool whole);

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

std::string seconds_text(double seconds);
std::string cost_text(double usd);

/// "cost is 2.5, and should be at most 2".
std::string unmet_text(const Replay::Check& check);

std::string figure_text(const ShownFigure& figure, double value);

}  // namespace sim::detail
