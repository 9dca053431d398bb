#include <cmath>

#include "sim/base/algorithm.hpp"
#include "sim/base/text.hpp"
#include "sim/io/arguments.hpp"

#include "io/write/envelope.hpp"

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
  using Sample = Replay::Sample;
  using Column = std::pair<const char*, double (*)(const Sample&)>;
  const std::vector<Column> columns{
      {"at", [](const Sample& each) { return static_cast<double>(each.at.count()) / 1000; }},
      {"nodes", [](const Sample& each) { return static_cast<double>(each.nodes); }},
      {"runningPods", [](const Sample& each) { return static_cast<double>(each.running_pods); }},
      {"pendingPods", [](const Sample& each) { return static_cast<double>(each.pending_pods); }},
      {"hourlyCost", [](const Sample& each) { return each.hourly_cost.usd(); }},
      {"cost", [](const Sample& each) { return each.cost; }},
      {"cpuRequested", [](const Sample& each) { return each.cpu_requested; }},
      {"cpuAllocatable", [](const Sample& each) { return each.cpu_allocatable; }},
      {"memoryRequested", [](const Sample& each) { return each.memory_requested; }},
      {"memoryAllocatable", [](const Sample& each) { return each.memory_allocatable; }}};
  out += ",\n  \"series\": {";
  for (const Column& column : columns) {
    Json values = Json::array();
    for (const Sample& sample : series) values.push_back(plain_number(column.second(sample)));
    out += fmt::format("{}\n    \"{}\": {}", &column == columns.data() ? "" : ",", column.first, dump(values));
  }
  out += "\n  }";
}

Json replay_head(const Replay& result, const std::vector<std::string>& warnings,
                 const std::vector<Replay::Check>& checks) {
  Json json = envelope("Replay", warnings, result.price_source);
  json["name"] = result.name;
  json["start"] = time_text(result.start);
  json["durationSeconds"] = seconds_json(result.duration);
  json["seed"] = result.seed ? Json(*result.seed) : Json();
  json["summary"] = summary_json(result.summary);
  json["expectations"] = checks_json(checks);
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

}  // namespace

Json detail::plain_number(double value) {
  return value == std::floor(value) && std::abs(value) < 9e15 ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json detail::seconds_json(Duration duration) { return plain_number(static_cast<double>(duration.count()) / 1000); }

Json detail::summary_json(const std::vector<Replay::Figure>& summary) {
  return by_figure(summary, [](const Replay::Figure& each) { return plain_number(each.value); });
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
  return with_lists(head, result, timing);
}

std::string to_json(const SeededReplays& result, const std::optional<Timing>& timing) {
  Json head = replay_head(result.first, result.warnings, result.checks);
  head["ranges"] = by_figure(result.ranges, [](const SeededReplays::Range& each) {
    return Json{
        {"min", plain_number(each.min)}, {"median", plain_number(each.median)}, {"max", plain_number(each.max)}};
  });
  head["runs"] = map_to_vector(result.runs, [](const SeededReplays::Run& each) {
    return Json{{"seed", each.seed},
                {"summary", summary_json(each.summary)},
                {"expectationsMet", std::ranges::all_of(each.checks, &Replay::Check::met)}};
  });
  return with_lists(head, result.first, timing);
}

}  // namespace sim
