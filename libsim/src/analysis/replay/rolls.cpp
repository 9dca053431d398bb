#include "analysis/replay/rolls.hpp"

namespace sim::detail {
namespace {

std::int64_t surge_during(const Replay::Roll& roll, const std::vector<Replay::Node>& nodes) {
  const Duration end = roll.left > 0 ? Duration::max() : roll.ended;
  std::map<Duration, std::int64_t> steps;
  for (const Replay::Node& node : nodes) {
    if (node.pool != roll.pool) continue;
    if (node.launched > roll.began && node.launched <= end) ++steps[*node.launched];
    if (node.removed >= roll.began) --steps[*node.removed];
  }
  std::int64_t extra = 0;
  std::int64_t most = 0;
  for (const auto& [at, step] : steps) {
    extra += step;
    most = std::max(most, extra);
  }
  return most;
}

}  // namespace

std::vector<Replay::Roll> rolls_among(const std::vector<Replay::Node>& nodes,
                                      const std::function<bool(const Replay::Node&)>& counts) {
  std::map<std::pair<Duration, std::string_view>, Replay::Roll> by_start;
  for (const Replay::Node& node : nodes) {
    if (node.outdated_by.empty() || !counts(node)) continue;
    const Replay::Roll first{
        .pool = node.pool, .cause = node.outdated_by, .began = node.outdated_at, .ended = node.outdated_at};
    Replay::Roll& roll = by_start.try_emplace({node.outdated_at, node.pool}, first).first->second;
    ++roll.nodes;
    roll.left += node.removed ? 0 : 1;
    roll.ended = std::max(roll.ended, node.removed.value_or(Duration{}));
    roll.evictions += node.evictions;
  }
  for (auto& [start, roll] : by_start) roll.surge = surge_during(roll, nodes);
  return map_to_vector(by_start, [](const auto& each) { return each.second; });
}

}  // namespace sim::detail
