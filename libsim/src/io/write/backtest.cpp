#include "sim/io/arguments.hpp"
#include "sim/io/write.hpp"

#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

Json delay_json(const Delay& delay) {
  if (delay.values.size() == 1) return duration_text(delay.values.front());
  return {{"oneOf", map_to_vector(delay.values, [](Duration each) { return duration_text(each); })}};
}

/// Whether an observed figure is within the replay's range, give or take 2%.
bool is_within_range(const Backtest& result, const Backtest::Figure& figure) {
  const Replay::Range range = result.replay.range(figure.name);
  return figure.observed && *figure.observed >= 0.98 * range.min && *figure.observed <= 1.02 * range.max;
}

std::string backtest_headline(const Backtest& result) {
  const Currency currency = result.replay.price_source.currency;
  const std::string simulated = currency.cost(result.replay.figure("cost"));
  const std::optional<double> cost = find_named(result.figures, "cost")->observed;
  if (!cost)
    return fmt::format("The replay costs {}, and the recording does not show what the cluster did.\n", simulated);
  const auto within =
      std::ranges::count_if(result.figures, [&](const auto& each) { return is_within_range(result, each); });
  return fmt::format(
      "In {} the cluster cost {}, and the replay {}. {} of {} observed figures are within 2% of the replay's range.\n",
      span_text(result.replay.duration), currency.cost(*cost), simulated, within, result.figures.size());
}

}  // namespace

std::string to_json(const Backtest& result, const std::optional<Timing>& timing) {
  Json json = envelope("Backtest", result.warnings, result.replay.price_source, result.replay.not_checked,
                       result.replay.simulated);
  json["durationSeconds"] = seconds_json(result.replay.duration);
  json["otherSeeds"] = result.replay.other_seeds;
  json["figures"] = map_to_vector(result.figures, [&](const Backtest::Figure& each) {
    const Replay::Range range = result.replay.range(each.name);
    return Json{{"figure", each.name},
                {"observed", each.observed ? plain_number(*each.observed) : Json()},
                {"simulated", plain_number(result.replay.figure(each.name))},
                {"min", plain_number(range.min)},
                {"max", plain_number(range.max)}};
  });
  json["delays"] = Json::object();
  for (const auto& [name, delay] : result.delays) json["delays"][name] = delay_json(delay);
  const std::optional<Backtest::Difference>& first = result.first_difference;
  json["firstDifference"] = first ? Json{{"at", seconds_json(first->at)}, {"message", first->message}} : Json();
  return finish(json, timing);
}

Words detail::words_of(const Backtest& result) {
  const Currency currency = result.replay.price_source.currency;
  Table table({"", ">OBSERVED", ">SIMULATED", ""});
  for (const Backtest::Figure& each : result.figures) {
    const ShownFigure& figure = *find_named(shown_figures, each.name);
    table.add({std::string(figure.title), each.observed ? figure_text(figure, *each.observed, currency) : "-",
               figure_text(figure, result.replay.figure(each.name), currency),
               range_text(figure, result.replay.range(each.name), currency)});
  }
  std::string text;
  text += fmt::format("  {}\n", result.replay.other_seeds > 0
                                    ? range_note(result.replay)
                                    : "A recording this large is replayed once, so it has no ranges.");
  if (const std::optional<Backtest::Difference>& first = result.first_difference) {
    text += fmt::format("\nThe first difference\n  {}  {}\n", clock_text(first->at), printable(first->message));
    text += "  A recording holds no shortage of capacity and no spot interruption, so the replay has none.\n";
  } else if (result.figures.front().observed) {
    text += "\nBoth launch and remove the same types of node at about the same times.\n";
  }
  return {backtest_headline(result), table, text};
}

std::string to_text(const Backtest& result) {
  std::string text = opening_text(result.replay.simulated, result.replay.not_checked) + words_of(result).text();
  if (!result.delays.empty()) text += "\nDelays, as learnt; they can go into a Scenario as they are\n  delays:\n";
  for (const auto& [name, delay] : result.delays) {
    const auto values = map_to_vector(delay.values, [](Duration each) { return duration_text(each); });
    text += fmt::format("    {}: {}\n", name,
                        values.size() == 1 ? values.front() : fmt::format("{{oneOf: [{}]}}", fmt::join(values, ", ")));
  }
  return text + fmt::format("\nPrices from the {}.\n", printable(result.replay.price_source.text));
}

}  // namespace sim
