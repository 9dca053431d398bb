#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/write.hpp"

// What the texts of several results share.

namespace sim::detail {

/// A longer table has its like rows merged, or is cut.
inline constexpr std::size_t most_rows = 25;

using Counts = std::map<std::string, std::size_t>;

/// "12 shop/web, 3 shop/cart and 2 more", the most frequent first.
inline std::string list_counts(const Counts& counts, std::size_t most) {
  std::vector<std::pair<std::string, std::size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second; });
  return list_some(
      map_to_vector(sorted, [](const auto& entry) { return fmt::format("{} {}", entry.second, entry.first); }), most);
}

inline std::string dollars(double amount, int decimals) {
  std::string digits = fmt::format("{:.{}f}", amount, decimals);
  for (std::size_t at = std::min(digits.find('.'), digits.size()); at > 3; at -= 3) digits.insert(at - 3, ",");
  return "$" + digits;
}

inline std::string hourly(HourlyPrice price) { return dollars(price.usd(), price.usd() < 10 ? 4 : 2); }

inline std::string cut_notice(std::size_t rows) {
  return rows > most_rows ? fmt::format("  ... and {} more; -o json lists all\n", rows - most_rows) : "";
}

inline std::string pending_list(std::string_view title, const std::vector<PendingPod>& pods) {
  if (pods.empty()) return "";
  struct Group {
    std::size_t pods = 0;
    std::vector<std::string> messages;
  };
  std::map<std::pair<std::string, std::string_view>, Group> groups;
  for (const PendingPod& pod : pods) {
    Group& group = groups[{pod.pod.workload, to_string(pod.cause.reason)}];
    ++group.pods;
    if (group.messages.size() < 2 && !contains(group.messages, pod.cause.message))
      group.messages.push_back(pod.cause.message);
  }
  auto sorted = map_to_vector(groups, [](const auto& entry) { return &entry; });
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto* entry) { return entry->second.pods; });
  sorted.resize(std::min(sorted.size(), most_rows));
  std::string text = fmt::format("\n{}\n", title);
  for (const auto* entry : sorted) {
    const auto& [key, group] = *entry;
    text += fmt::format("  {}, {}: {}\n", printable(key.first), counted(group.pods, "pod"), key.second);
    for (const std::string& message : group.messages) text += fmt::format("    {}\n", printable(message));
  }
  return text + cut_notice(groups.size());
}

}  // namespace sim::detail
