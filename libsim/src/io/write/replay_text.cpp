#include "io/write/phrases.hpp"
#include "io/write/table.hpp"

namespace sim {
namespace {

using namespace detail;

std::size_t count_of(const Replay& result, std::string_view figure) {
  return static_cast<std::size_t>(result.figure(figure));
}

std::string replay_headline(const Replay& result) {
  const std::size_t nodes = count_of(result, "nodes");
  const std::size_t peak = count_of(result, "peakNodes");
  std::string text = fmt::format(
      "{}{} {} in {}, and ends with {}{}.\n", result.name.empty() ? "The cluster" : printable(result.name),
      result.seed ? fmt::format(", with seed {},", *result.seed) : "", "costs " + cost_text(result.figure("cost")),
      span_text(result.duration), counted(nodes, "node"), peak > nodes ? fmt::format(" after a peak of {}", peak) : "");
  if (const std::size_t starts = count_of(result, "podStarts"); starts > 0) {
    const std::string median = seconds_text(result.figure("medianWaitSeconds"));
    const std::string worst = seconds_text(result.figure("maxWaitSeconds"));
    text += fmt::format("{} started after {}. ", counted(starts, "pod"),
                        median == worst ? worst : fmt::format("a median wait of {}, and {} at worst", median, worst));
  }
  const std::size_t pending = count_of(result, "pendingPods");
  return text + (pending == 0
                     ? "Nothing is Pending at the end.\n"
                     : fmt::format("{} {} still Pending.\n", counted(pending, "pod"), pending == 1 ? "is" : "are"));
}

/// Two figures to a line.
std::string figure_table(const Replay& result) {
  std::vector<std::pair<std::string, std::string>> cells;
  for (const ShownFigure& figure : shown_figures) {
    const double value = result.figure(figure.name);
    if (figure.always || value != 0) cells.emplace_back(figure.title, figure_text(figure, value));
  }
  const std::size_t rows = (cells.size() + 1) / 2;
  cells.resize(2 * rows);
  Table table({"", ">", "", "", ">"});
  for (std::size_t i = 0; i < rows; ++i)
    table.add({cells[i].first, cells[i].second, "", cells[rows + i].first, cells[rows + i].second});
  std::string text = table.render("  ");
  for (const auto& [name, title] : {std::pair{"launchedByType", "Launched"}, std::pair{"removedByReason", "Removed"}}) {
    Counts counts;
    for (const Replay::Figure& each : result.summary) {
      if (each.name == name) counts[each.key] = static_cast<std::size_t>(each.value);
    }
    if (!counts.empty()) text += fmt::format("  {}: {}\n", title, printable(list_counts(counts, 5)));
  }
  return text;
}

std::string wait_list(const std::vector<Replay::Wait>& waits) {
  constexpr std::size_t most_causes = 8;
  struct Group {
    Counts workloads;
    std::size_t pods = 0;
    Duration total{};
    const Replay::Wait* longest = nullptr;
  };
  std::map<std::pair<std::string_view, PendingReason>, Group> groups;
  for (const Replay::Wait& wait : waits) {
    Group& group = groups[{wait.fault, wait.cause.reason}];
    ++group.workloads[wait.pod.workload];
    ++group.pods;
    group.total += wait.lasted;
    if (group.longest == nullptr || wait.lasted > group.longest->lasted) group.longest = &wait;
  }
  auto sorted = map_to_vector(groups, [](const auto& entry) { return &entry.second; });
  std::ranges::stable_sort(sorted, std::greater{}, &Group::total);
  sorted.resize(std::min(sorted.size(), most_causes));
  std::string text = waits.empty() ? "" : "\nWhat kept pods waiting\n";
  for (const Group* group : sorted) {
    const Replay::Wait& wait = *group->longest;
    const std::string_view reason = to_string(wait.cause.reason);
    const std::string whose = group->workloads.size() == 1 ? "of " + wait.pod.workload
                                                           : fmt::format("({})", list_counts(group->workloads, 3));
    text += fmt::format(
        "  {}: {} {}, for {}{}\n",
        wait.fault.empty() ? std::string(reason) : fmt::format("{} ({})", printable(wait.fault), reason),
        counted(group->pods, "pod"), printable(whose), group->pods > 1 ? "up to " : "", span_text(wait.lasted));
    if (!wait.cause.message.empty()) text += fmt::format("    {}\n", printable(wait.cause.message));
  }
  if (groups.size() > most_causes)
    text += fmt::format("  ... and {} more; -o json lists all\n", groups.size() - most_causes);
  return text;
}

/// With `runs`, a failure names its seeds.
std::string check_list(const std::vector<Replay::Check>& checks, const std::vector<SeededReplays::Run>& runs = {}) {
  if (checks.empty()) return "";
  std::string text =
      fmt::format("\nExpectations: {} of {} met{}\n", std::ranges::count(checks, true, &Replay::Check::met),
                  checks.size(), runs.size() > 1 ? " in every run" : "");
  for (std::size_t i = 0; i < checks.size(); ++i) {
    if (checks[i].met) continue;
    std::vector<std::uint64_t> seeds;
    for (const SeededReplays::Run& run : runs) {
      if (!run.checks[i].met) seeds.push_back(run.seed);
    }
    text +=
        fmt::format("  FAILED {}{}\n", printable(unmet_text(checks[i])),
                    seeds.empty() ? "" : fmt::format(" (seed{} {})", seeds.size() > 1 ? "s" : "", list_some(seeds, 5)));
  }
  return text;
}

std::string replay_details(const Replay& result, const std::string& checks, bool whole_timeline) {
  return wait_list(result.waits) + pending_list("Still Pending", result.pending) + checks +
         timeline_text(result, whole_timeline) + fmt::format("\nPrices from the {}.\n", printable(result.price_source));
}

}  // namespace

std::string to_text(const Replay& result, bool whole_timeline) {
  return replay_headline(result) + figure_table(result) +
         replay_details(result, check_list(result.checks), whole_timeline);
}

std::string to_text(const SeededReplays& result, bool whole_timeline) {
  Table table({"Over " + counted(result.runs.size(), "seed"), ">MIN", ">MEDIAN", ">MAX",
               fmt::format(">SEED {}", result.first.seed.value_or(0))});
  for (const ShownFigure& figure : shown_figures) {
    const SeededReplays::Range range = result.range(figure.name);
    if (!figure.always && range.max == 0) continue;
    table.add({std::string(figure.title), figure_text(figure, range.min), figure_text(figure, range.median),
               figure_text(figure, range.max), figure_text(figure, result.first.figure(figure.name))});
  }
  return replay_headline(result.first) + "\n" + table.render("  ") +
         replay_details(result.first, check_list(result.checks, result.runs), whole_timeline);
}

}  // namespace sim
