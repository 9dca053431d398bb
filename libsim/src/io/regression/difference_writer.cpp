#include "io/formats.hpp"
#include "io/regression/wording.hpp"
#include "io/write/envelope.hpp"
#include "io/write/escapes.hpp"
#include "io/write/phrases.hpp"

namespace sim {
namespace {

using namespace detail;

using Quoting = std::string (*)(std::string_view);

/// "2 more Pending pods of data/postgres (NoCapacity), from 0 to 2: data/postgres-0, data/postgres-1".
std::string shift_sentence(const Difference::Shift& shift, Quoting quoted) {
  struct Words {
    std::string_view name;
    std::string_view noun;
    std::string_view link;
  };
  constexpr std::array words{Words{"pending", "Pending pod", " of"},     Words{"newNodes", "new node", ":"},
                             Words{"placements", "pod", " of"},          Words{"evictions", "eviction", " of"},
                             Words{"removedNodes", "removed node", ":"}, Words{"keptNodes", "kept node", ":"},
                             Words{"waits", "held-up pod", " of"}};
  const Words* known = find_named(words, shift.tally);
  const std::int64_t size = std::abs(shift.after - shift.before);
  const bool rises = shift.after > shift.before;
  return fmt::format("{} {} {}{}{} {}, from {} to {}{}", size, rises ? "more" : "fewer",
                     known != nullptr ? known->noun : "item", size == 1 ? "" : "s",
                     known != nullptr ? known->link : ":", quoted(shift.subject), shift.before, shift.after,
                     rises && !shift.pods.empty() ? ": " + list_some(map_to_vector(shift.pods, quoted), 10) : "");
}

std::string change_text(const Difference::Figure& figure) {
  const double change = figure.after - figure.before;
  return fmt::format("{:+.6g}{}", change,
                     figure.before > 0 ? fmt::format(" ({:+.1f}%)", 100 * change / figure.before) : "");
}

/// Leaves out the per-key figures that the tallies already show.
std::vector<Difference::Figure> shown_figures_of(const Difference& difference) {
  std::vector<Difference::Figure> figures = difference.figures;
  constexpr std::array restated{"launchedByType", "pendingByReason", "keptByReason", "waitsByReason"};
  std::erase_if(figures, [&](const Difference::Figure& each) {
    return !difference.shifts.empty() && contains(restated, each.name.substr(0, each.name.find('.')));
  });
  return figures;
}

std::string difference_headline(const Difference& difference, Quoting quoted) {
  if (difference.empty()) return "The results are the same.";
  if (difference.excesses.empty()) return "The results differ.";
  return fmt::format("The second result is worse: {}.", fmt::join(map_to_vector(difference.excesses, quoted), "; "));
}

}  // namespace

std::string detail::movements_text(const Difference& difference, std::string_view indent) {
  std::vector<std::string> lines = map_to_vector(shown_figures_of(difference), [](const Difference::Figure& each) {
    return fmt::format("{} goes from {:.6g} to {:.6g}, {}", printable(each.name), each.before, each.after,
                       change_text(each));
  });
  const std::size_t most = lines.size() + most_rows;
  for (const Difference::Shift& each : difference.shifts) lines.push_back(shift_sentence(each, printable));
  std::string text;
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) text += fmt::format("{}{}\n", indent, lines[i]);
  return text + cut_notice(difference.shifts.size());
}

std::string detail::movements_markdown(const Difference& difference) {
  std::string text;
  for (const Difference::Figure& each : shown_figures_of(difference))
    text += fmt::format("| {} | {:.6g} | {:.6g} | {} |\n", markdown_code(each.name), each.before, each.after,
                        change_text(each));
  if (!text.empty()) text.insert(0, "\n| Figure | Before | After | Change |\n|---|--:|--:|--:|\n");
  const std::vector<Difference::Shift>& shifts = difference.shifts;
  for (std::size_t i = 0; i < std::min(shifts.size(), most_rows); ++i)
    text += fmt::format("{}- {}\n", i == 0 ? "\n" : "", shift_sentence(shifts[i], markdown_code));
  return shifts.size() > most_rows ? text + fmt::format("- and {} more\n", shifts.size() - most_rows) : text;
}

Json detail::difference_json(const Difference& difference) {
  const auto figure = [](const Difference::Figure& each) {
    return Json{{"figure", each.name}, {"before", plain_number(each.before)}, {"after", plain_number(each.after)}};
  };
  const auto shift = [](const Difference::Shift& each) {
    return Json{{"tally", each.tally},
                {"subject", each.subject},
                {"before", each.before},
                {"after", each.after},
                {"pods", each.pods}};
  };
  return {{"of", difference.kind},
          {"same", difference.empty()},
          {"fails", difference.fails},
          {"excesses", difference.excesses},
          {"figures", map_to_vector(difference.figures, figure)},
          {"shifts", map_to_vector(difference.shifts, shift)}};
}

std::string to_json(const Outcome& outcome) {
  Json json{{"apiVersion", "provsim/v1"},
            {"kind", "SavedResult"},
            {"formatVersion", saved_result_format},
            {"of", outcome.kind}};
  for (const auto& [name, value] : outcome.figures) {
    if (!name.starts_with("lowerBound")) json["figures"][name] = plain_number(value);
  }
  for (const auto& [name, tally] : outcome.tallies) {
    Json& counts = json["tallies"][name] = Json::object();
    for (const auto& [subject, each] : tally) counts[subject] = each.count;
  }
  return finish(json, std::nullopt);
}

std::string to_json(const Difference& difference) {
  Json json = envelope("Difference", {}, "the two results");
  json.update(difference_json(difference));
  return finish(json, std::nullopt);
}

std::string to_text(const Difference& difference) {
  return difference_headline(difference, printable) + "\n" + movements_text(difference, "  ");
}

std::string to_markdown(const Difference& difference) {
  return fmt::format("**{}**\n{}", difference_headline(difference, markdown_code), movements_markdown(difference));
}

}  // namespace sim
