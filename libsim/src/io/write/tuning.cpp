#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

Json option_json(const Tuning::Option& option) {
  return {{"description", option.settings.description},
          {"notes", option.settings.notes},
          {"patches", patches_json(patches_of(option.settings))},
          {"summary", summary_json(option.summary)},
          {"ranges", option.ranges.empty() ? Json() : ranges_json(option.ranges)},
          {"better", option.better},
          {"worse", option.worse}};
}

/// "12% lower", "3.1 times today's".
std::string relative_text(double before, double after) {
  if (before == 0) return "up from none";
  if (after == 0) return "down to none";
  if (after >= 2 * before) return fmt::format("{:.1f} times today's", after / before);
  return fmt::format("{:.0f}% {}", std::abs(after / before - 1) * 100, after < before ? "lower" : "higher");
}

/// Of the figures that differ by more than chance.
std::string trade_text(const Tuning::Option& option, const Tuning::Option& today) {
  constexpr std::array titles{"cost", "evictions", "waiting"};
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const std::string_view name = tuned_figures.at(i);
    if (contains(option.better, name) || contains(option.worse, name))
      parts.push_back(fmt::format("{} {}", titles.at(i), relative_text(today.figure(name), option.figure(name))));
  }
  return parts.empty() ? "no clear difference" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string tuning_headlines(const Tuning& result) {
  if (result.searched.empty() && result.unfinished.empty())
    return "There is no setting to search: no NodePool has a node, and Cluster Autoscaler scales no group.\n";
  if (result.counts.tried == 0)
    return "The search ended before it had tried any candidate; give it more time or effort.\n";
  const std::string among = fmt::format("among the {} tried", counted(result.counts.tried, "candidate"));
  std::string text = result.baseline_is_in_bounds ? "" : "Today's settings are out of the bounds.\n";
  if (result.options.empty())
    return text +
           fmt::format("{} {}.\n",
                       result.baseline_is_in_bounds ? "Nothing beats today's settings" : "Nothing is within them",
                       among);
  const auto line = [&](std::string_view opening, const Tuning::Option& option) {
    return fmt::format("{} option {}: {}.\n", opening, &option - result.options.data() + 1,
                       trade_text(option, result.baseline));
  };
  const Tuning::Option& cheapest = result.options.front();
  const auto loses_nothing = [&](const Tuning::Option& option) {
    const auto is_near = [&](std::string_view name) {
      return option.figure(name) <= 1.1 * result.baseline.figure(name);
    };
    return option.worse.empty() && !option.better.empty() && std::ranges::all_of(tuned_figures, is_near);
  };
  const Tuning::Option* free = find_if(result.options, loses_nothing);
  const bool saves = contains(cheapest.better, "cost");
  text += saves ? line("The cheapest is", cheapest)
                : fmt::format("Nothing is clearly cheaper than today's settings {}.\n", among);
  if (saves && free == &cheapest) {
    text += "Nothing gets clearly worse with it.\n";
  } else if (free != nullptr) {
    text += line("Nothing gets clearly worse with", *free);
  }
  if (std::ranges::any_of(result.options, [](const Tuning::Option& each) { return each.ranges.empty(); }))
    text +=
        "The search ended before it had confirmed all options with fresh seeds, so those marked ? may owe their lead "
        "to chance.\n";
  return text;
}

Table front_table(const Tuning& result) {
  constexpr std::array names{"cost", "billedCost", "evictions", "pendingPodSeconds", "p95WaitSeconds", "peakNodes"};
  Table table(
      {"OPTION", ">COST", ">WHOLE BILL", ">EVICTIONS", ">TIME PENDING", ">P95 WAIT", ">MOST NODES", "BESIDE TODAY'S"});
  const auto add = [&](std::string title, const Tuning::Option& option, const std::string& trade) {
    std::vector<std::string> cells{std::move(title)};
    for (const char* name : names)
      cells.push_back(figure_text(*std::ranges::find(shown_figures, name, &ShownFigure::name), option.figure(name),
                                  result.price_source.currency));
    cells.push_back(trade);
    table.add(cells);
  };
  add("today", result.baseline, "");
  for (std::size_t i = 0; i < result.options.size(); ++i)
    add(fmt::format("{}{}", i + 1, result.options[i].ranges.empty() ? "?" : ""), result.options[i],
        trade_text(result.options[i], result.baseline));
  return table;
}

std::string option_list(const std::vector<Tuning::Option>& options) {
  constexpr std::size_t most_patches = 4;
  std::string text;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const Settings& settings = options[i].settings;
    text += fmt::format("\nOption {}. {}.\n", i + 1, printable(capitalised(settings.description)));
    for (const std::string& note : settings.notes) text += fmt::format("  {}.\n", capitalised(note));
    const std::vector<Patch> patches = patches_of(settings);
    for (std::size_t k = 0; k < std::min(patches.size(), most_patches); ++k)
      text += fmt::format("  {}\n", patches[k].command);
    text += cut_notice(patches.size(), most_patches);
  }
  return text;
}

}  // namespace

std::string to_json(const Settings& settings) { return dump({{"patches", patches_json(patches_of(settings))}}); }

std::string to_json(const Tuning& result, const std::optional<Timing>& timing) {
  Json json = envelope("Tuning", result.warnings, result.price_source, result.not_checked, result.simulated);
  const Tuning::Counts& counts = result.counts;
  json["summary"] = {{"options", result.options.size()},     {"tried", counts.tried},
                     {"droppedEarly", counts.dropped_early}, {"unsafe", counts.unsafe},
                     {"outOfBounds", counts.out_of_bounds},  {"notConfirmed", counts.not_confirmed}};
  json["name"] = result.name;
  json["durationSeconds"] = seconds_json(result.duration);
  json["searched"] = result.searched;
  json["unfinished"] = result.unfinished;
  json["baseline"] = {{"summary", summary_json(result.baseline.summary)},
                      {"ranges", option_json(result.baseline)["ranges"]},
                      {"inBounds", result.baseline_is_in_bounds}};
  json["options"] = map_to_vector(result.options, option_json);
  return finish(json, timing);
}

std::string to_text(const Tuning& result) {
  const Tuning::Counts& counts = result.counts;
  std::string text =
      opening_text(result.simulated, result.not_checked) + words_of(result).text() + option_list(result.options);
  if (!result.searched.empty()) {
    text += fmt::format(
        "\nSearched: {}.\nOf {}, {} fell behind early, {} failed the test of safety, {} broke a bound, and {} had no "
        "lead with fresh seeds.",
        fmt::join(result.searched, ", "), counted(counts.tried, "candidate"), counts.dropped_early, counts.unsafe,
        counts.out_of_bounds, counts.not_confirmed);
  }
  return text + fmt::format("\nPrices from the {}.\n", printable(result.price_source.text));
}

Words detail::words_of(const Tuning& result) {
  const std::string unfinished =
      result.unfinished.empty() || result.counts.tried == 0
          ? ""
          : fmt::format("The search ended before it had tried every value of {}; give it more time or effort.\n",
                        fmt::join(result.unfinished, ", "));
  return {tuning_headlines(result) + unfinished, front_table(result),
          fmt::format("  The figures are for {}.\n", span_text(result.duration))};
}

}  // namespace sim
