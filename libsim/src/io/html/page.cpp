#include "sim/io/html.hpp"
#include "sim/io/packing.hpp"
#include "sim/model/scene.hpp"

#include "io/embedded.hpp"
#include "io/html/charts.hpp"
#include "io/write/envelope.hpp"
#include "io/write/words.hpp"

// A page holds the words and the text of a result as they are, and its JSON for the script to draw.
namespace sim {
namespace {

using namespace detail;

/// Loads and disks are arrays instead of objects, as a cluster may have 150,000 of them. Memory is in MiB.
Json scene_json(const std::shared_ptr<const Scene>& scene) {
  if (!scene) return {};
  const auto load = [](const Scene::Load& each) {
    Json json{each.workload, each.pods, each.cpu, each.memory / mebibyte};
    if (!each.names.empty()) json.push_back(each.names);
    return json;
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
  constexpr std::array unused{"placements", "otherInstanceTypes",   "moves", "bins",
                              "timeline",   "estimatedAllocatable", "series"};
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

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, "\n")) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return lines;
}

std::string page_of(const Words& words, const std::string& text, Json result, Json more) {
  for (const char* list : {"pending", "pendingDaemonSetPods", "evictions", "waits"}) {
    if (result.contains(list)) fold(result[list]);
  }
  if (result.contains("newNodes")) {
    for (Json& node : result["newNodes"]) node.erase("pods");
  }
  result.erase("nodes");
  const std::vector<std::string> headlines = lines_of(words.headline);
  more["result"] = std::move(result);
  more["words"] = {{"scope", text.starts_with("Simulated: ") ? text.substr(0, text.find('\n')) : ""},
                   {"headlines", headlines},
                   {"table", words.table ? Json(words.table->rows()) : Json()},
                   {"notes", lines_of(words.note)}};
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
<main>
<h1>{0}</h1>
<div id="page"></div>
<details id="text"><summary>The result as text</summary><pre tabindex="0">{2}</pre></details>
</main>
<script id="data" type="application/json">{3}</script>
<script>
{4}</script>
<script type="module">
{5}</script>
</body>
</html>
)",
                     xml_text(headlines.at(0)), embedded::page_style, xml_lines(text), data,
                     more.contains("runs") ? embedded::chart_library : "", embedded::page_script);
}

/// A page with `runs` among `more` has charts.
template <class Result>
std::string page_of(const Result& result, Json more = Json::object()) {
  return page_of(words_of(result), to_text(result), trimmed(to_json(result)), std::move(more));
}

Json cause_words(const std::vector<SharedCause>& causes, Currency currency) {
  return map_to_vector(causes, [&](const SharedCause& cause) {
    return Json{{"heading", heading_of(cause)},
                {"outcomes", map_to_vector(cause.fixes, [&](const Fix& fix) { return outcome_of(fix, currency); })}};
  });
}

}  // namespace

std::string to_html(const Plan& plan) {
  return page_of(plan, {{"scene", scene_json(plan.scene)},
                        {"advice", trim(advice_text(plan))},
                        {"caveats", lines_of(plan_notes(plan))}});
}

std::string to_html(const Consolidation& result) {
  return page_of(result, {{"before", scene_json(result.scene_before)}, {"scene", scene_json(result.scene_after)}});
}

std::string to_html(const Explanation& result) {
  return page_of(result, {{"scene", scene_json(result.scene)},
                          {"causeWords", cause_words(result.causes, result.price_source.currency)}});
}

std::string to_html(const Rehearsal& result) {
  const auto words = [&](const FaultOutcome& each) { return cause_words(each.causes, result.price_source.currency); };
  return page_of(result, {{"scene", scene_json(result.scene)}, {"causeWords", map_to_vector(result.faults, words)}});
}

std::string to_html(const CostReport& report) { return page_of(report); }

std::string to_html(const Backtest& result) {
  return page_of(result,
                 {{"runs", Json::array({chart_data(result.replay)})}, {"observedNodes", result.observed_nodes}});
}

std::string to_html(const Tuning& result) { return page_of(result, {{"runs", Json::array()}}); }

std::string to_html(const Headroom& result) { return page_of(result); }

std::string to_html(const Review& review) {
  // The replay goes on for an hour after the last node has gone.
  const Duration end = std::max<Duration>(review.roll_time * 3 / 2, std::chrono::minutes(10));
  const Replay roll{.series = filtered(review.series, [&](const Replay::Sample& each) { return each.at <= end; })};
  return page_of(review, {{"runs", Json::array({chart_data(roll)})}});
}

std::string to_html(const Replay& result) { return page_of(result, {{"runs", Json::array({chart_data(result)})}}); }

std::string to_html(const SeededReplays& result) {
  return page_of(result, {{"runs", Json::array({chart_data(result.first)})}});
}

std::string to_html(const Comparison& result) { return page_of(result); }

std::string to_html(const ReplayComparison& result) {
  return page_of(result, {{"runs", map_to_vector(result.entries, [](const ReplayComparison::Entry& each) {
                             return chart_data(each.replay);
                           })}});
}

std::string to_html(const PackingReport& report) {
  return page_of(words_of(report), to_text(report), trimmed(to_json(report, Timing{})), Json::object());
}

}  // namespace sim
