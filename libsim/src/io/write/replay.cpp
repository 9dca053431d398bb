#include <cmath>

#include "sim/io/arguments.hpp"

#include "io/write/bill.hpp"
#include "io/write/envelope.hpp"
#include "io/write/phrases.hpp"
#include "io/write/words.hpp"

namespace sim {
namespace {

using namespace detail;

Json bound_or_null(const std::optional<double>& value) { return value ? plain_number(*value) : Json(); }
Json moment_or_null(const std::optional<Duration>& at) { return at ? seconds_json(*at) : Json(); }

/// The figures as one object. Each figure that is a mapping appears, even if it has no keys.
template <class Entry, class Value>
Json by_figure(const std::vector<Entry>& entries, Value value) {
  Json json = Json::object();
  for (const Entry& each : entries) {
    if (each.key.empty()) json[each.name] = value(each);
  }
  for (const std::string_view name : split(replay_mappings, " ")) json[std::string(name)] = Json::object();
  for (const Entry& each : entries) {
    if (!each.key.empty()) json[each.name][each.key] = value(each);
  }
  return json;
}

void append_string(std::string& out, const std::string& text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out.append("\"").append(text).append("\"");
  } else {
    out += dump(text);
  }
}

void append_seconds(std::string& out, Duration at) {
  if (at.count() % 1000 != 0) {
    fmt::format_to(std::back_inserter(out), "{}", static_cast<double>(at.count()) / 1000);
  } else {
    const fmt::format_int digits(at.count() / 1000);
    out.append(digits.data(), digits.size());
  }
}

/// One more member of the result, with an entry on each line.
template <class Entry, class Write>
void append_list(std::string& out, std::string_view key, const std::vector<Entry>& entries, Write write) {
  out.append(",\n  \"").append(key).append("\": [");
  for (const Entry& entry : entries) {
    out += &entry == entries.data() ? "\n    " : ",\n    ";
    write(entry);
  }
  out += entries.empty() ? "]" : "\n  ]";
}

void append_waits(std::string& out, const std::vector<Replay::Wait>& waits) {
  append_list(out, "waits", waits, [&](const Replay::Wait& wait) {
    append_string(out += R"({"pod":)", wait.pod.name);
    append_string(out += R"(,"workload":)", wait.pod.workload);
    append_seconds(out += R"(,"since":)", wait.since);
    append_seconds(out += R"(,"seconds":)", wait.lasted);
    out.append(R"(,"ran":)").append(wait.ran ? "true" : "false");
    out.append(R"(,"reason":")").append(to_string(wait.cause.reason));
    append_string(out += R"(","message":)", wait.cause.message);
    out += wait.fault.empty() ? R"(,"fault":null)" : R"(,"fault":)";
    if (!wait.fault.empty()) append_string(out, wait.fault);
    out += '}';
  });
}

void append_timeline(std::string& out, const Replay& result) {
  constexpr std::size_t per_event = 100;  // the keys, the time and the kind
  constexpr std::size_t after_it = 1000;
  std::vector<std::string> texts(result.texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (result.texts[i].empty()) {
      texts[i] = "null";
    } else {
      append_string(texts[i], result.texts[i]);
    }
  }
  std::size_t size = out.size() + after_it;
  for (const Replay::Event& event : result.timeline) {
    size += per_event;
    for (const std::uint32_t text : {event.node, event.pod, event.workload, event.detail}) size += texts[text].size();
  }
  out.reserve(size);
  append_list(out, "timeline", result.timeline, [&](const Replay::Event& event) {
    append_seconds(out += R"({"at":)", event.at);
    out.append(R"(,"event":")").append(to_string(event.kind));
    out.append(R"(","node":)").append(texts[event.node]).append(R"(,"pod":)").append(texts[event.pod]);
    if (event.workload != 0) out.append(R"(,"workload":)").append(texts[event.workload]);
    if (event.detail != 0) out.append(R"(,"detail":)").append(texts[event.detail]);
    out += '}';
  });
}

Json paid_node_json(const Replay::Node& node) {
  return priced_node_json(node, {{"launchedAt", moment_or_null(node.launched)},
                                 {"readyAt", moment_or_null(node.ready)},
                                 {"removedAt", moment_or_null(node.removed)},
                                 {"removedFor", text_or_null(node.removed_for)},
                                 {"requested", quantities(node.requested)},
                                 {"allocatable", quantities(node.allocatable)},
                                 {"cost", node.cost}});
}

void append_series(std::string& out, const std::vector<Replay::Sample>& series) {
  const Json columns = series_json(series);
  out += ",\n  \"series\": {";
  for (const auto& [name, values] : columns.items())
    out += fmt::format("{}\n    \"{}\": {}", name == "at" ? "" : ",", name, dump(values));
  out += "\n  }";
}

Json replay_head(const Replay& result, const std::vector<std::string>& warnings,
                 const std::vector<Replay::Check>& checks) {
  Json json = envelope("Replay", warnings, result.price_source, result.not_checked, result.simulated);
  json["name"] = result.name;
  json["start"] = time_text(result.start);
  json["durationSeconds"] = seconds_json(result.duration);
  json["seed"] = result.seed ? Json(*result.seed) : Json();
  json["summary"] = summary_json(result.summary);
  json["bill"] = bill_json(result.bill, "cost");
  json["bestCommitment"] = best_commitment_json(result.best_commitment);
  json["expectations"] = checks_json(checks);
  json["findings"] = map_to_vector(result.findings, [](const Replay::Finding& each) {
    return Json{{"kind", to_string(each.kind)}, {"object", each.object}, {"message", each.message}};
  });
  json["rolls"] = map_to_vector(result.rolls, roll_json);
  json["outages"] = map_to_vector(result.outages, [](const Replay::Outage& each) {
    return Json{{"workload", each.workload},
                {"replicas", each.replicas},
                {"since", seconds_json(each.since)},
                {"seconds", seconds_json(each.lasted)}};
  });
  json["pendingDaemonSetPods"] = map_to_vector(result.pending_daemon_pods, pending_json);
  return json;
}

/// Appends the long lists to `head` as text, which is much quicker than building them as JSON values.
std::string with_lists(Json& head, const Replay& result, const std::optional<Timing>& timing) {
  std::string out = finish(head, timing);
  out.resize(out.rfind("\n}"));
  append_list(out, "pending", result.pending, [&](const PendingPod& pod) { out += dump(pending_json(pod)); });
  append_list(out, "nodes", result.nodes, [&](const Replay::Node& node) { out += dump(paid_node_json(node)); });
  append_waits(out, result.waits);
  append_series(out, result.series);
  append_timeline(out, result);
  out += "\n}\n";
  return out;
}

std::size_t count_of(const Replay& result, std::string_view figure) {
  return static_cast<std::size_t>(result.figure(figure));
}

std::string replay_headline(const Replay& result) {
  const Currency currency = result.price_source.currency;
  const std::size_t nodes = count_of(result, "nodes");
  const std::size_t peak = count_of(result, "peakNodes");
  std::string text = fmt::format(
      "{}{} {} in {}, and ends with {}{}.\n", result.name.empty() ? "The cluster" : printable(result.name),
      result.seed ? fmt::format(", with seed {},", *result.seed) : "",
      fmt::format("costs {}", hedge_of(result.bill)) + currency.cost(result.figure("cost")), span_text(result.duration),
      counted(nodes, "node"), peak > nodes ? fmt::format(" after a peak of {}", peak) : "");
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

Table figure_rows(const Replay& result) {
  const Currency currency = result.price_source.currency;
  Table table({"Figure", "Value", "Range"});
  for (const ShownFigure& figure : shown_figures) {
    const Replay::Range range = result.range(figure.name);
    if (figure.always || range.max != 0)
      table.add({std::string(figure.title), figure_text(figure, result.figure(figure.name), currency),
                 range_text(figure, range, currency)});
  }
  return table;
}

/// Two figures to a line.
std::string figure_table(const Replay& result) {
  std::vector<std::vector<std::string>> cells = figure_rows(result).rows();
  cells.erase(cells.begin());
  const std::size_t rows = (cells.size() + 1) / 2;
  cells.resize(2 * rows, {"", "", ""});
  Table table({"", ">", "", "", ">", ""});
  for (std::size_t i = 0; i < rows; ++i)
    table.add({cells[i][0], cells[i][1], cells[i][2], cells[rows + i][0], cells[rows + i][1], cells[rows + i][2]});
  std::string text = table.render("  ");
  for (const auto& [name, title] : {std::pair{"launchedByType", "Launched"}, std::pair{"removedByReason", "Removed"}}) {
    Counts counts;
    for (const Replay::Figure& each : result.summary) {
      if (each.name == name) counts[each.key] = static_cast<std::size_t>(each.value);
    }
    if (!counts.empty()) text += fmt::format("  {}: {}\n", title, printable(list_counts(counts, 5)));
  }
  return text + fmt::format("  {}\n", range_note(result));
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
  return text + cut_notice(groups.size(), most_causes);
}

std::string finding_list(const std::vector<Replay::Finding>& findings) {
  constexpr std::size_t most = 8;
  std::string text = findings.empty() ? "" : "\nWhat failed or was held up\n";
  for (std::size_t i = 0; i < std::min(findings.size(), most); ++i)
    text += fmt::format("  {}: {}\n    {}\n", printable(findings[i].object), to_string(findings[i].kind),
                        printable(findings[i].message));
  return text + cut_notice(findings.size(), most);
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
  return "\n" + replay_bill_text(result) + roll_table(result.rolls) + finding_list(result.findings) +
         wait_list(result.waits) + pending_list("Still Pending", result.pending) + checks +
         timeline_text(result, whole_timeline) +
         fmt::format("\nPrices from the {}.\n", printable(result.price_source.text));
}

}  // namespace

Json detail::series_json(const std::vector<Replay::Sample>& series) {
  using Sample = Replay::Sample;
  const auto column = [&](auto value) {
    return Json(
        map_to_vector(series, [&](const Sample& each) { return plain_number(std::round(value(each) * 1e9) / 1e9); }));
  };
  Json json{{"at", column([](const Sample& each) { return static_cast<double>(each.at.count()) / 1000; })},
            {"cost", map_to_vector(series, [](const Sample& each) { return plain_number(each.cost); })}};
  for (std::size_t i = 0; i < Sample::levels.size(); ++i) {
    const std::string name(Sample::levels.at(i));
    const bool is_count = i < Sample::counts;
    json[is_count ? name : name + "Max"] = column([i](const Sample& each) { return each.most.at(i); });
    json[is_count ? name + "Mean" : name] = column([i](const Sample& each) { return each.mean.at(i); });
    json[name + "Min"] = column([i](const Sample& each) { return each.least.at(i); });
  }
  return json;
}

Json detail::roll_json(const Replay::Roll& roll) {
  return {{"pool", roll.pool},
          {"cause", roll.cause},
          {"nodes", roll.nodes},
          {"nodesLeft", roll.left},
          {"beganAt", seconds_json(roll.began)},
          {"seconds", roll.left == 0 ? seconds_json(roll.ended - roll.began) : Json()},
          {"surge", roll.surge},
          {"evictions", roll.evictions}};
}

std::string detail::roll_table(const std::vector<Replay::Roll>& rolls) {
  Table table({"POOL OR GROUP", ">NODES", ">LEFT", ">TAKES", ">SURGE", ">EVICTIONS", "WHY"});
  for (const Replay::Roll& roll : std::span(rolls).first(std::min(rolls.size(), most_rows))) {
    table.add({roll.pool, std::to_string(roll.nodes), std::to_string(roll.left),
               roll.left == 0 ? span_text(roll.ended - roll.began) : "-", std::to_string(roll.surge),
               std::to_string(roll.evictions), roll.cause});
  }
  return rolls.empty() ? "" : "\nRolls\n" + table.render("  ") + cut_notice(rolls.size());
}

Json detail::plain_number(double value) {
  return value == std::floor(value) && std::abs(value) < 9e15 ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json detail::seconds_json(Duration duration) { return plain_number(static_cast<double>(duration.count()) / 1000); }

Json detail::summary_json(const std::vector<Replay::Figure>& summary) {
  return by_figure(summary, [](const Replay::Figure& each) { return plain_number(each.value); });
}

Json detail::ranges_json(const std::vector<Replay::Range>& ranges) {
  return by_figure(ranges, [](const Replay::Range& each) {
    return Json{
        {"min", plain_number(each.min)}, {"median", plain_number(each.median)}, {"max", plain_number(each.max)}};
  });
}

Json detail::checks_json(const std::vector<Replay::Check>& checks) {
  return map_to_vector(checks, [](const Replay::Check& each) {
    return Json{{"figure", each.expected.figure},          {"key", text_or_null(each.expected.key)},
                {"min", bound_or_null(each.expected.min)}, {"max", bound_or_null(each.expected.max)},
                {"value", plain_number(each.value)},       {"met", each.met}};
  });
}

std::string to_json(const Replay& result, const std::optional<Timing>& timing) {
  Json head = replay_head(result, result.warnings, result.checks);
  if (!result.ranges.empty()) {
    head["ranges"] = ranges_json(result.ranges);
    head["otherSeeds"] = result.other_seeds;
  }
  return with_lists(head, result, timing);
}

std::string to_json(const SeededReplays& result, const std::optional<Timing>& timing) {
  Json head = replay_head(result.first, result.warnings, result.checks);
  head["ranges"] = ranges_json(result.ranges);
  head["runs"] = map_to_vector(result.runs, [](const SeededReplays::Run& each) {
    return Json{{"seed", each.seed},
                {"summary", summary_json(each.summary)},
                {"expectationsMet", std::ranges::all_of(each.checks, &Replay::Check::met)}};
  });
  return with_lists(head, result.first, timing);
}

std::string to_text(const Replay& result, bool whole_timeline) {
  return opening_text(result.simulated, result.not_checked) + replay_headline(result) + figure_table(result) +
         replay_details(result, check_list(result.checks), whole_timeline);
}

Words detail::words_of(const SeededReplays& result) {
  const Currency currency = result.first.price_source.currency;
  Table table({"Over " + counted(result.runs.size(), "seed"), ">MIN", ">MEDIAN", ">MAX",
               fmt::format(">SEED {}", result.first.seed.value_or(0))});
  for (const ShownFigure& figure : shown_figures) {
    const SeededReplays::Range range = result.range(figure.name);
    if (!figure.always && range.max == 0) continue;
    table.add({std::string(figure.title), figure_text(figure, range.min, currency),
               figure_text(figure, range.median, currency), figure_text(figure, range.max, currency),
               figure_text(figure, result.first.figure(figure.name), currency)});
  }
  return {replay_headline(result.first), table};
}

std::string to_text(const SeededReplays& result, bool whole_timeline) {
  return opening_text(result.first.simulated, result.first.not_checked) + words_of(result).text() +
         replay_details(result.first, check_list(result.checks, result.runs), whole_timeline);
}

Words detail::words_of(const Replay& result) {
  return {replay_headline(result), figure_rows(result), range_note(result) + "\n"};
}

}  // namespace sim
