#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

// What the texts of several results share.

namespace sim::detail {

/// A table with more rows has its similar rows merged, or is cut.
inline constexpr std::size_t most_rows = 25;

using Counts = std::map<std::string, std::size_t>;

template <class Item>
Counts count_by(const std::vector<Item>& items, std::string Item::*key) {
  Counts counts;
  for (const Item& item : items) ++counts[item.*key];
  return counts;
}

/// "12 shop/web, 3 shop/cart and 2 more", the most frequent first.
std::string list_counts(const Counts& counts, std::size_t most);

/// A line that counts the rows past `most`. Empty if there are none.
std::string cut_notice(std::size_t rows, std::size_t most = most_rows, std::string_view indent = "  ");
std::string pending_list(std::string_view title, const std::vector<PendingPod>& pods);

std::string roll_table(const std::vector<Replay::Roll>& rolls);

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
    ShownFigure{"billedCost", "Whole bill", ShownFigure::Unit::Dollars},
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

/// A line, or nothing if there are none.
std::string unchecked_ceilings_text(const std::vector<std::string>& ceilings);
/// A lower bound, rounded down so that it stays one.
std::string bound_text(HourlyPrice bound, Currency currency);
/// How far a cost is above its bound, rounded up for the same reason.
std::string gap_text(double cost, double bound, int decimals);

std::string seconds_text(double seconds);

/// "cost is 2.5, and should be at most 2".
std::string unmet_text(const Replay::Check& check);

std::string figure_text(const ShownFigure& figure, double value, Currency currency);
/// What was simulated and what was not checked, up to an empty line. Every result of a run opens with this.
std::string opening_text(const Scope& scope, const std::vector<Omission>& omissions);
/// "(3 to 5)". Empty if the two ends read the same.
std::string range_text(const ShownFigure& figure, const Replay::Range& range, Currency currency);
/// A sentence on what a replay's ranges are over, or on why it has none.
std::string range_note(const Replay& result);
/// "1:05:00", counted from the start of a replay.
std::string clock_text(Duration at);

// Escaping of a user's text for each output format.

enum class Escaping { ForTerminal, ForJson };

/// Escapes the characters that steer a terminal: the C0 and C1 controls, DEL, and the bidirectional overrides.
std::string without_controls(std::string_view text, Escaping escaping);

/// For HTML too, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// Like `xml_text`, but line breaks stay.
std::string xml_lines(std::string_view text);

/// A code span, in which nothing is a link, a mention or an emoji. It is safe in a table.
std::string markdown_code(std::string_view text);

/// A sentence that may hold names. Each word that Markdown or a forge could take for more than text is a code span.
std::string markdown_text(std::string_view text);

/// Lines up columns of text. A heading that starts with `>` is aligned to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) {
    for (std::string& heading : headings) {
      right_.push_back(heading.starts_with('>'));
      if (right_.back()) heading.erase(0, 1);
    }
    add(headings);
  }

  void add(const std::vector<std::string>& cells) { rows_.push_back(map_to_vector(cells, printable)); }

  /// The headings first.
  [[nodiscard]] const std::vector<std::vector<std::string>>& rows() const { return rows_; }

  [[nodiscard]] std::string render(std::string_view indent) const {
    std::vector<std::size_t> widths(right_.size());
    for (const auto& row : rows_) {
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const auto& row : rows_) {
      text += indent;
      for (std::size_t i = 0; i < row.size(); ++i)
        text += right_[i] ? fmt::format("{:>{}}  ", row[i], widths[i]) : fmt::format("{:<{}}  ", row[i], widths[i]);
      text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
    return text;
  }

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace sim::detail
