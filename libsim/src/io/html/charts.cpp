#include "io/html/charts.hpp"

#include "io/write/phrases.hpp"

namespace sim::detail {
namespace {

using Samples = std::vector<Replay::Sample>;

/// Of `Replay::Sample::levels`: the nodes, the Pending pods and the hourly cost.
constexpr std::array<std::size_t, 3> drawn_levels{0, 2, 3};

/// The sample whose interval has that time, or the size of the series.
std::size_t sample_at(const Samples& series, Duration time) {
  return static_cast<std::size_t>(std::ranges::lower_bound(series, time, {}, &Replay::Sample::at) - series.begin());
}

/// For each sample, the lowest and the highest mean of any run.
Json range_over_seeds(const Replay& replay, std::size_t level) {
  if (replay.other_series.empty()) return {};
  return map_to_vector(replay.series, [&](const Replay::Sample& own) {
    std::pair range{own.mean.at(level), own.mean.at(level)};
    for (const Samples& other : replay.other_series) {
      const std::size_t place = sample_at(other, own.at);
      if (place < other.size())
        range = {std::min(range.first, other[place].mean.at(level)),
                 std::max(range.second, other[place].mean.at(level))};
    }
    return Json{range.first, range.second};
  });
}

std::vector<std::string> causes_of_nodes(const Replay& replay) {
  std::vector<Counts> counts(replay.series.size() + 1);
  for (const Replay::Node& node : replay.nodes) {
    if (node.launched) ++counts[sample_at(replay.series, *node.launched)]["launched in " + node.pool];
    if (node.removed) ++counts[sample_at(replay.series, *node.removed)]["removed as " + node.removed_for];
  }
  counts.pop_back();
  return map_to_vector(counts, [](const Counts& each) { return list_counts(each, 3); });
}

std::vector<std::string> causes_of_waits(const Replay& replay) {
  const std::size_t size = replay.series.size();
  std::map<std::string, std::vector<std::int64_t>> changes;
  for (const Replay::Wait& wait : replay.waits) {
    auto& steps = changes[fmt::format("held up by {}{}", wait.fault.empty() ? "" : wait.fault + ", ",
                                      to_string(wait.cause.reason))];
    steps.resize(size + 2);
    ++steps[sample_at(replay.series, wait.since)];
    --steps[sample_at(replay.series, wait.since + wait.lasted) + 1];
  }
  std::vector<Counts> counts(size);
  for (const auto& [cause, steps] : changes) {
    std::int64_t waiting = 0;
    for (std::size_t i = 0; i < size; ++i) {
      waiting += steps[i];
      if (waiting > 0) counts[i][cause] = static_cast<std::size_t>(waiting);
    }
  }
  return map_to_vector(counts, [](const Counts& each) { return list_counts(each, 2); });
}

}  // namespace

Json chart_data(const Replay& replay) {
  Json json{{"at", map_to_vector(replay.series, [](const Replay::Sample& each) { return seconds_json(each.at); })}};
  for (const std::size_t level : drawn_levels) {
    const auto spread = [level](const Replay::Sample& each) {
      return Json{plain_number(each.least.at(level)), plain_number(each.mean.at(level)),
                  plain_number(each.most.at(level))};
    };
    json[Replay::Sample::levels.at(level)] = {{"values", map_to_vector(replay.series, spread)},
                                              {"seeds", range_over_seeds(replay, level)}};
  }
  json["nodes"]["causes"] = json["hourlyCost"]["causes"] = causes_of_nodes(replay);
  json["pendingPods"]["causes"] = causes_of_waits(replay);
  json["marks"] = map_to_vector(replay.marks, [&](const Replay::Mark& each) {
    return Json{{"at", seconds_json(each.at)},
                {"until", seconds_json(each.until.value_or(replay.duration))},
                {"text", each.text},
                {"isFault", each.is_fault}};
  });
  return json;
}

}  // namespace sim::detail
