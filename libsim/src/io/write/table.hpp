#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

namespace sim::detail {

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
