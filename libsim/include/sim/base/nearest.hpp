#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text.hpp"

namespace sim::detail {

/// The edit distance, counting insertions, deletions, substitutions and swaps of adjacent characters.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] =
          std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

/// A suggestion to end an error about an unknown name: "the nearest is shop/web".
template <class Range>
std::string name_nearest(std::string_view typed, const Range& known) {
  constexpr std::size_t most_compared = 200;
  const std::string text = lower_case(typed.substr(0, most_compared));
  std::pair<std::size_t, std::string_view> best{most_compared + 1, {}};
  for (const std::string_view each : known)
    best = std::min(best, {edit_distance(text, lower_case(each.substr(0, most_compared))), each});
  return best.second.empty() ? "there is none" : fmt::format("the nearest is {}", best.second);
}

}  // namespace sim::detail
