#include "io/write/phrases.hpp"

#include <cmath>

#include "sim/io/arguments.hpp"

namespace sim::detail {

std::string list_counts(const Counts& counts, std::size_t most) {
  std::vector<std::pair<std::string, std::size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second; });
  return list_some(
      map_to_vector(sorted, [](const auto& entry) { return fmt::format("{} {}", entry.second, entry.first); }), most);
}

std::string cut_notice(std::size_t rows, std::size_t most, std::string_view indent) {
  return rows > most ? fmt::format("{}... and {} more; -o json lists all\n", indent, rows - most) : "";
}

std::string pending_list(std::string_view title, const std::vector<PendingPod>& pods) {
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

std::string span_text(Duration span) {
  const Duration rounded = std::chrono::round<std::chrono::seconds>(span);
  const auto days = std::chrono::duration_cast<std::chrono::days>(rounded);
  if (days.count() <= 0) return duration_text(rounded);
  return fmt::format("{}d{}", days.count(), rounded == days ? "" : duration_text(rounded - days));
}

std::string seconds_text(double seconds) { return span_text(Duration(std::llround(seconds * 1000))); }

std::string unmet_text(const Replay::Check& check) {
  const Expectation& expected = check.expected;
  const double min = expected.min.value_or(0);
  const double max = expected.max.value_or(0);
  std::string bounds = min == max ? fmt::format("{}", min) : fmt::format("from {} to {}", min, max);
  if (!expected.min || !expected.max)
    bounds = expected.min ? fmt::format("at least {}", min) : fmt::format("at most {}", max);
  return fmt::format("{}{}{} is {:.10g}, and should be {}", expected.figure, expected.key.empty() ? "" : ".",
                     expected.key, check.value, bounds);
}

std::string unchecked_ceilings_text(const std::vector<std::string>& ceilings) {
  return ceilings.empty() ? "" : fmt::format("Not checked, as the inputs lack them: {}.\n", fmt::join(ceilings, ", "));
}

std::string bound_text(HourlyPrice bound, Currency currency) {
  const std::int64_t last_digit = bound.usd() < 10 ? 100'000 : 10'000'000;
  return currency.hourly({bound.nano_usd - bound.nano_usd % last_digit});
}

std::string gap_text(double cost, double bound, int decimals) {
  const double scale = std::pow(10, decimals);
  return fmt::format("{:.{}f}%", std::max(std::ceil(100 * (cost / bound - 1) * scale - 1e-9) / scale, 0.0) + 0.0,
                     decimals);
}

std::string figure_text(const ShownFigure& figure, double value, Currency currency) {
  switch (figure.unit) {
    case ShownFigure::Unit::Dollars: return currency.cost(value);
    case ShownFigure::Unit::Seconds: return seconds_text(value);
    case ShownFigure::Unit::Share: return fmt::format("{:.0f}%", 100 * value);
    case ShownFigure::Unit::Count: break;
  }
  return fmt::format("{}", value);
}

std::string opening_text(const Scope& scope, const std::vector<Omission>& omissions) {
  std::vector<std::string> parts;
  for (const auto& [count, noun] :
       {std::pair(scope.workloads, "workload"), std::pair(scope.pods, "pod"), std::pair(scope.daemon_sets, "DaemonSet"),
        std::pair(scope.nodes, "node"), std::pair(scope.node_pools, "NodePool"),
        std::pair(scope.node_groups, "node group")}) {
    if (count > 0) parts.push_back(counted(count, noun));
  }
  std::string text = fmt::format("Simulated: {}.\n", parts.empty() ? "nothing" : list_some(parts, parts.size()));
  if (omissions.empty()) return text + "\n";
  constexpr std::size_t most = 6;
  std::vector<std::string_view> reasons;
  std::map<std::string_view, std::vector<std::string_view>> objects;
  for (const Omission& each : omissions) {
    if (objects[each.reason].empty()) reasons.push_back(each.reason);
    objects[each.reason].push_back(each.object);
  }
  text += "Not checked\n";
  for (std::size_t i = 0; i < std::min(reasons.size(), most); ++i)
    text += printable(fmt::format("  {}: {}", list_some(objects[reasons[i]]), reasons[i])) + "\n";
  return text + cut_notice(reasons.size(), most) + "\n";
}

std::string range_text(const ShownFigure& figure, const Replay::Range& range, Currency currency) {
  const std::string least = figure_text(figure, range.min, currency);
  const std::string most = figure_text(figure, range.max, currency);
  return least == most ? "" : fmt::format("({} to {})", least, most);
}

std::string range_note(const Replay& result) {
  if (result.other_seeds == 0)
    return "This is one run, and a real cluster varies; --seeds 10 gives each figure's range.";
  return fmt::format("Ranges are over this run and {} more seeds; a figure without one is the same in all.",
                     result.other_seeds);
}

std::string clock_text(Duration at) {
  const std::int64_t seconds = at.count() / 1000;
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace sim::detail
