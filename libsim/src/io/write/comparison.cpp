#include "sim/model/edits.hpp"

#include "io/kinds/writers.hpp"
#include "io/write/bill.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

std::vector<Json> derived_objects(const std::shared_ptr<const Edits>& derived) {
  std::vector<Json> objects;
  for (std::size_t i = 0; derived && i < derived->pools.size(); ++i) {
    objects.push_back(manifest_of(derived->pools[i].after));
    objects.push_back(manifest_of(derived->node_classes[i].after));
  }
  return objects;
}

std::string derived_section(const std::shared_ptr<const Edits>& derived) {
  if (!derived) return "";
  return "\n# What stood in for the node groups. Each class still needs your role, subnets and security groups.\n" +
         yaml_documents(derived_objects(derived));
}

std::optional<double> gap_of(const Plan& plan) {
  if (plan.lower_bound == HourlyPrice{}) return plan.added_cost == HourlyPrice{} ? std::optional(0.0) : std::nullopt;
  return plan.added_cost.usd() / plan.lower_bound.usd() - 1;
}

std::int64_t seconds_of(Duration duration) {
  return std::chrono::duration_cast<std::chrono::seconds>(duration).count();
}

/// Each variant comes with its Pending pods. One that leaves more of them than another is cheap for the wrong reason.
std::string ranking_text(const std::vector<std::pair<std::size_t, Contender>>& variants) {
  if (variants.empty()) return "Nothing was compared.\n";
  const std::size_t fewest = std::ranges::min(map_to_vector(variants, [](const auto& each) { return each.first; }));
  std::vector<Contender> ranked;
  std::string others = fewest == 0 ? "" : fmt::format("That leaves {} Pending.\n", counted(fewest, "pod"));
  for (const auto& [pending, each] : variants) {
    if (pending == fewest) ranked.push_back(each);
    if (pending > fewest)
      others += fmt::format("\"{}\" leaves {} Pending, so it is not ranked.\n", printable(each.name),
                            counted(pending, "pod"));
  }
  return cheapest_text(ranked) + others;
}

/// Sets each variant against the first. A difference counts as real only if the two ranges do not overlap.
std::string real_differences(const ReplayComparison& result) {
  const Currency currency = result.price_source.currency;
  if (result.entries.size() < 2) return "";
  const auto fewest =
      std::ranges::min(map_to_vector(result.entries, [](const auto& each) { return each.replay.other_seeds; }));
  if (fewest == 0)
    return "\nA variant this large is run once, so chance may explain a difference; `provsim replay --seeds 10` gives "
           "ranges.\n";
  std::string text = fmt::format(
      "\nRanges are over each run and at least {} more seeds. A difference is real only where they do not overlap.\n",
      fewest);
  const auto& [base_name, base] = result.entries.front();
  for (const auto& [name, replay] : std::span(result.entries).subspan(1)) {
    std::vector<std::string> real;
    for (const ShownFigure& figure : shown_figures) {
      if (!replay.range(figure.name).overlaps(base.range(figure.name)) &&
          figure_text(figure, replay.figure(figure.name), currency) !=
              figure_text(figure, base.figure(figure.name), currency))
        real.emplace_back(figure.title);
    }
    text +=
        printable(real.empty() ? fmt::format("  \"{}\" differs from \"{}\" by no more than chance.", name, base_name)
                               : fmt::format("  \"{}\" really differs from \"{}\" in: {}.", name, base_name,
                                             fmt::join(real, "; "))) +
        "\n";
  }
  return text;
}

}  // namespace

std::string derived_manifests(const Comparison& result) { return yaml_documents(derived_objects(result.derived)); }

std::string to_json(const Comparison& result, const std::optional<Timing>& timing) {
  Json json = envelope("Comparison", result.warnings, result.price_source, result.not_checked, result.simulated);
  json["results"] = map_to_vector(result.entries, [](const Comparison::Entry& each) {
    const Plan& plan = each.plan;
    const std::optional<double> gap = gap_of(plan);
    return Json{{"name", each.name},
                {"newNodes", plan.new_nodes.size()},
                {"instanceTypes", count_by(plan.new_nodes, &NewNode::instance_type)},
                {"addedHourlyCost", plan.added_cost.usd()},
                {"bill", bills_json(plan.bill_before, plan.bill_after)},
                {"lowerBound", plan.lower_bound.usd()},
                {"gap", gap ? Json(*gap) : Json()},
                {"pendingPods", plan.pending.size()},
                {"secondsUntilAllRun", plan.pending.empty() ? Json(seconds_of(plan.time_to_run)) : Json()}};
  });
  json["derived"] = derived_objects(result.derived);
  return finish(json, timing);
}

Words detail::words_of(const Comparison& result) {
  const Currency currency = result.price_source.currency;
  Table table({"VARIANT", ">NEW NODES", ">AN HOUR", ">A MONTH", ">ADDED TO THE BILL", ">OVER ITS BOUND", ">PENDING",
               ">ALL RUN AFTER", "TYPES"});
  std::string bills;
  for (const auto& [name, plan] : result.entries) {
    bills += printable(name) + ": " + bill_change_text(plan.bill_before, plan.bill_after, currency);
    const std::optional<double> gap = gap_of(plan);
    table.add({name, std::to_string(plan.new_nodes.size()),
               (plan.bill_after.is_estimate ? "~" : "") + currency.hourly(plan.added_cost),
               currency.monthly(plan.added_cost), currency.monthly(plan.bill_after.total() - plan.bill_before.total()),
               gap ? gap_text(1 + *gap, 1, 0) : "-", std::to_string(plan.pending.size()),
               plan.pending.empty() ? fmt::format("~{}s", seconds_of(plan.time_to_run)) : "never",
               list_counts(count_by(plan.new_nodes, &NewNode::instance_type), 3)});
  }
  const auto contender = [&](const Comparison::Entry& each) {
    const Plan& plan = each.plan;
    return std::pair(
        plan.pending.size(),
        Contender{each.name, fmt::format("{}{} an hour", hedge_of(plan.bill_after), currency.hourly(plan.added_cost)),
                  plan.added_cost.usd()});
  };
  return {ranking_text(map_to_vector(result.entries, contender)), table, "\n" + bills + "\nTimes are estimates.\n"};
}

std::string to_text(const Comparison& result) {
  return opening_text(result.simulated, result.not_checked) + words_of(result).text() +
         fmt::format("Prices from the {}.\n", printable(result.price_source.text)) + derived_section(result.derived);
}

std::string to_json(const ReplayComparison& result, const std::optional<Timing>& timing) {
  Json json = envelope("ReplayComparison", result.warnings, result.price_source, result.not_checked, result.simulated);
  json["results"] = map_to_vector(result.entries, [](const ReplayComparison::Entry& each) {
    return Json{{"name", each.name},
                {"durationSeconds", seconds_json(each.replay.duration)},
                {"summary", summary_json(each.replay.summary)},
                {"bill", bill_json(each.replay.bill, "cost")},
                {"ranges", each.replay.ranges.empty() ? Json() : ranges_json(each.replay.ranges)},
                {"otherSeeds", each.replay.other_seeds},
                {"expectations", checks_json(each.replay.checks)}};
  });
  json["derived"] = derived_objects(result.derived);
  return finish(json, timing);
}

Words detail::words_of(const ReplayComparison& result) {
  const Currency currency = result.price_source.currency;
  const auto row = [&](std::string_view title, const std::function<std::string(const ReplayComparison::Entry&)>& cell) {
    std::vector<std::string> cells{std::string(title)};
    append(cells, map_to_vector(result.entries, cell));
    return cells;
  };
  Table table(row("", [](const ReplayComparison::Entry& each) { return ">" + each.name; }));
  table.add(row("Duration", [](const ReplayComparison::Entry& each) { return span_text(each.replay.duration); }));
  for (const ShownFigure& figure : shown_figures) {
    const auto value = [&](const ReplayComparison::Entry& each) { return each.replay.figure(figure.name); };
    if (!figure.always && std::ranges::none_of(result.entries, value)) continue;
    table.add(row(figure.title, [&](const ReplayComparison::Entry& each) {
      const std::string range = range_text(figure, each.replay.range(figure.name), currency);
      return figure_text(figure, value(each), currency) + (range.empty() ? "" : " ") + range;
    }));
  }
  for (std::size_t i = 0; const BillPart& part : parts_of({})) {
    const auto cost = [place = i++](const ReplayComparison::Entry& each) {
      return parts_of(each.replay.bill)[place].cost.usd();
    };
    if (std::ranges::any_of(result.entries, cost))
      table.add(row(fmt::format("Billed for {}", part.title),
                    [&](const ReplayComparison::Entry& each) { return currency.cost(cost(each)); }));
  }
  if (std::ranges::any_of(result.entries, [](const auto& each) { return !each.replay.checks.empty(); })) {
    table.add(row("Expectations met", [](const ReplayComparison::Entry& each) {
      const std::vector<Replay::Check>& checks = each.replay.checks;
      return fmt::format("{} of {}", std::ranges::count(checks, true, &Replay::Check::met), checks.size());
    }));
  }
  const auto duration = [](const ReplayComparison::Entry& each) { return each.replay.duration; };
  if (std::ranges::adjacent_find(result.entries, std::not_equal_to{}, duration) != result.entries.end())
    return {"The replays are of unequal length, so their totals cannot be compared; --duration makes them equal.\n",
            table};
  const auto contender = [&](const ReplayComparison::Entry& each) {
    const Replay& replay = each.replay;
    const std::string cost = fmt::format("{}{} in {}", hedge_of(replay.bill), currency.cost(replay.figure("cost")),
                                         span_text(replay.duration));
    return std::pair(
        static_cast<std::size_t>(replay.figure("pendingPods")),
        Contender{each.name, cost, replay.figure("cost"), replay.range("cost").max, replay.range("cost").min});
  };
  return {ranking_text(map_to_vector(result.entries, contender)), table, real_differences(result)};
}

std::string to_text(const ReplayComparison& result) {
  return opening_text(result.simulated, result.not_checked) + words_of(result).text() +
         fmt::format("\nPrices from the {}.\n", printable(result.price_source.text)) + derived_section(result.derived);
}

}  // namespace sim
