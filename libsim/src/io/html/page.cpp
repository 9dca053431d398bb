#include "sim/io/html.hpp"
#include "sim/io/packing.hpp"
#include "sim/model/scene.hpp"

#include "io/embedded.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"

// A page holds the answer and the text result as they are, and the JSON result for its script to draw.
namespace sim {
namespace {

using namespace detail;

/// Loads and disks are arrays instead of objects, as a cluster may have 150,000 of them. Memory is in MiB.
Json scene_json(const std::shared_ptr<const Scene>& scene) {
  if (!scene) return {};
  const auto load = [](const Scene::Load& each) {
    return Json{each.workload, each.pods, each.cpu, each.memory / mebibyte};
  };
  const auto box = [&](const Scene::Box& each) {
    return priced_node_json(each, {{"isNew", each.is_new},
                                   {"cpu", each.cpu},
                                   {"memory", each.memory / mebibyte},
                                   {"loads", map_to_vector(each.loads, load)}});
  };
  const auto disk = [](const Scene::Disk& each) {
    return Json{each.claim, each.zone, each.workload, each.is_stranded};
  };
  return {{"workloads", scene->workloads},
          {"nodes", map_to_vector(scene->nodes, box)},
          {"disks", map_to_vector(scene->disks, disk)}};
}

/// Parses a result, without the long lists that no chart needs.
Json trimmed(const std::string& result) {
  constexpr std::array unused{"placements", "otherInstanceTypes", "moves", "bins", "timeline", "estimatedAllocatable"};
  return parse_json(result, [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    return event != Json::parse_event_t::key || !contains(unused, parsed.get_ref<const std::string&>());
  });
}

/// Entries that are alike become one, with their `count`, their `pods` as far as those are shown, and their longest
/// wait.
void fold(Json& list) {
  constexpr std::size_t most_named = 20;
  std::map<std::array<Json, 4>, std::size_t> places;
  Json folded = Json::array();
  for (Json& entry : list) {
    const auto [place, added] =
        places.try_emplace({entry["workload"], entry["reason"], entry["fault"], entry["preemptedBy"]}, folded.size());
    if (added) folded.push_back(entry);
    Json& kept = folded[place->second];
    kept["count"] = kept.value("count", 0) + 1;
    if (kept["pods"].size() < most_named) kept["pods"].push_back(entry["pod"]);
    if (entry.contains("seconds")) kept["seconds"] = std::max(kept["seconds"], entry["seconds"]);
  }
  list = std::move(folded);
}

std::string page_of(std::string_view answer, const std::string& text, Json result, Json more = Json::object()) {
  for (const char* list : {"pending", "pendingDaemonSetPods", "evictions", "waits"}) {
    if (result.contains(list)) fold(result[list]);
  }
  if (result.contains("newNodes")) {
    for (Json& node : result["newNodes"]) node.erase("pods");
  }
  more["result"] = std::move(result);
  // Only a string can hold a `<`, and without any, nothing in the data can end its element.
  const std::string data = fmt::format("{}", fmt::join(split(dump(more), "<"), "\\u003c"));
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>provsim: {0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
<main id="page"></main>
<details id="text"><summary>The result as text</summary><pre>{2}</pre></details>
<script id="data" type="application/json">{3}</script>
<script>
"use strict";
{4}</script>
</body>
</html>
)",
                     xml_text(answer), embedded::page_style, xml_lines(text), data, embedded::page_script);
}

/// For a result whose text has its answer right after `opening_text`.
template <class Result>
std::string page_of(const Result& result, Json more, std::string_view suffix = "") {
  const std::string text = to_text(result);
  const std::size_t start = text.starts_with("Simulated: ") ? text.find("\n\n") + 2 : 0;
  return page_of(text.substr(start, text.find('\n', start) - start).append(suffix), text, trimmed(to_json(result)),
                 std::move(more));
}

/// When each fault began and ended. An interruption takes no time, and a fault that lasts to the end has none.
Json faults_json(const Replay& replay) {
  Json faults = Json::array();
  for (const Replay::Event& event : replay.timeline) {
    const std::string& name = replay.texts[event.detail];
    if (event.kind == Happening::FaultBegan)
      faults.push_back({{"name", name},
                        {"from", seconds_json(event.at)},
                        {"to", name.starts_with("interrupt") ? seconds_json(event.at) : Json()}});
    if (event.kind != Happening::FaultEnded) continue;
    Json* open = find_if(faults, [&](const Json& each) { return each["name"] == name && each["to"].is_null(); });
    if (open != nullptr) (*open)["to"] = seconds_json(event.at);
  }
  return faults;
}

Json replay_extras(const Replay& replay) { return {{"faults", faults_json(replay)}}; }

}  // namespace

std::string to_html(const Plan& plan) {
  const std::size_t pending = plan.pending.size();
  return page_of(
      plan, {{"scene", scene_json(plan.scene)}},
      pending == 0 ? "" : fmt::format(" {} Pending.", counted(pending, "pod") + (pending == 1 ? " stays" : " stay")));
}

std::string to_html(const Consolidation& result) {
  return page_of(result, {{"before", scene_json(result.scene_before)}, {"scene", scene_json(result.scene_after)}});
}
std::string to_html(const Explanation& result) { return page_of(result, {{"scene", scene_json(result.scene)}}); }
std::string to_html(const Rehearsal& result) { return page_of(result, {{"scene", scene_json(result.scene)}}); }
std::string to_html(const CostReport& report) { return page_of(report, Json::object()); }

std::string to_html(const Backtest& result) { return page_of(result, Json::object()); }

std::string to_html(const Tuning& result) { return page_of(result, Json::object()); }

std::string to_html(const Headroom& result) { return page_of(result, Json::object()); }

std::string to_html(const Review& review) { return page_of(review, Json::object()); }

std::string to_html(const Replay& result) {
  Json extras = replay_extras(result);
  extras["rangeNote"] = range_note(result);
  return page_of(result, std::move(extras));
}

std::string to_html(const SeededReplays& result) { return page_of(result, replay_extras(result.first)); }

std::string to_html(const Comparison& result) {
  const auto best = std::ranges::min_element(result.entries, {}, [](const Comparison::Entry& each) {
    return std::pair(each.plan.pending.size(), each.plan.added_cost);
  });
  const std::string answer =
      best == result.entries.end()
          ? "Nothing was compared."
          : fmt::format("\"{}\" does best of {}, at {} an hour with {} Pending.", best->name, result.entries.size(),
                        result.price_source.currency.hourly(best->plan.added_cost),
                        counted(best->plan.pending.size(), "pod"));
  return page_of(answer, to_text(result), trimmed(to_json(result)));
}

std::string to_html(const ReplayComparison& result) {
  const auto best = std::ranges::min_element(result.entries, {}, [](const ReplayComparison::Entry& each) {
    return std::pair(each.replay.figure("pendingPods"), each.replay.figure("cost"));
  });
  std::string answer = "Nothing was compared.";
  if (best != result.entries.end()) {
    const auto* rival = find_if(result.entries, [&](const ReplayComparison::Entry& each) {
      const auto overlaps = [&](const char* figure) {
        return each.replay.range(figure).overlaps(best->replay.range(figure));
      };
      return &each != &*best && overlaps("pendingPods") && overlaps("cost");
    });
    const std::string cost = result.price_source.currency.cost(best->replay.figure("cost"));
    answer = rival != nullptr
                 ? fmt::format(R"("{}" costs {}, and "{}" differs from that by no more than chance.)", best->name, cost,
                               rival->name)
                 : fmt::format("\"{}\" does best of {}, at {} with a longest wait of {}.", best->name,
                               result.entries.size(), cost, seconds_text(best->replay.figure("maxWaitSeconds")));
  }
  const auto series = [](const ReplayComparison::Entry& each) {
    return trimmed(to_json(Replay{.series = each.replay.series}))["series"];
  };
  return page_of(answer, to_text(result), trimmed(to_json(result)),
                 {{"series", map_to_vector(result.entries, series)}});
}

std::string to_html(const PackingReport& report) {
  std::map<std::string, std::tuple<std::size_t, double, double>> totals;  // incomplete runs, cost and bound
  for (const PackingRun& run : report.runs) {
    auto& [incomplete, cost, bound] = totals[run.packer];
    const double unit = std::pow(10.0, -report.instances[run.instance].problem.cost_decimals);
    incomplete += run.error || !run.solution.unplaced.empty() ? 1 : 0;
    cost += static_cast<double>(run.solution.cost) * unit;
    bound += static_cast<double>(run.solution.lower_bound) * unit;
  }
  std::string answer = "Nothing was packed.";
  if (const auto best = std::ranges::min_element(totals, {}, [](const auto& each) { return each.second; });
      best != totals.end()) {
    const auto [incomplete, cost, bound] = best->second;
    answer = fmt::format("The packer {} costs least on {}: {:.6g}, at most {:.2f}% above the cheapest possible{}.",
                         best->first, counted(report.instances.size(), "instance"), cost,
                         bound > 0 ? 100 * std::max(cost / bound - 1, 0.0) : 0,
                         incomplete > 0 ? fmt::format(", with {} incomplete", incomplete) : "");
  }
  return page_of(answer, to_text(report), trimmed(to_json(report, Timing{})));
}

}  // namespace sim
