#include "sim/analysis/backtest.hpp"

#include <map>

#include "sim/analysis/seeds.hpp"
#include "sim/detail/cloud/billing.hpp"

namespace sim {
namespace {

using namespace detail;

/// A node's time on the bill, in a form that both sides have.
struct Tenure {
  std::string offering;  // "m5.large (spot)"
  HourlyPrice price;
  std::optional<Duration> launched;
  std::optional<Duration> removed;
};

std::string offering_name(std::string_view type, std::string_view capacity_type) {
  return fmt::format("{} ({})", type, capacity_type);
}

/// Up to twenty samples as they are, and of more than that, twenty evenly spaced ones.
Delay distribution_of(std::vector<Duration> samples) {
  constexpr std::size_t most = 20;
  std::ranges::sort(samples);
  const std::size_t count = std::min(samples.size(), most);
  Delay delay{std::vector<Duration>(count)};
  for (std::size_t i = 0; i < count; ++i) delay.values[i] = samples[(2 * i + 1) * samples.size() / (2 * count)];
  if (delay.values.front() == delay.values.back()) delay.values.resize(1);
  return delay;
}

/// Puts a recording's observations on the clock of its replay.
class ObservedRun {
 public:
  ObservedRun(const Scenario& recording, const Observations& seen) : seen_(seen), start_(recording.snapshot.now) {}

  /// Sets each delay that the observations show, and returns those.
  std::vector<std::pair<std::string, Delay>> learn(Delays& delays) const {
    std::vector<std::pair<std::string, Delay>> learnt;
    const auto from_spans = [&](const char* name, auto& delay, const auto& objects, auto from, auto to) {
      std::vector<Duration> samples;
      for (const auto& each : objects) {
        if (each.seen > start_ && each.*from != Time{} && each.*to >= each.*from)
          samples.push_back(each.*to - each.*from);
      }
      if (!samples.empty()) delay = learnt.emplace_back(name, distribution_of(std::move(samples))).second;
    };
    using SeenNode = Observations::Node;
    using SeenPod = Observations::Pod;
    from_spans("launch", delays.launch, seen_.nodes, &SeenNode::requested, &SeenNode::launched);
    from_spans("registration", delays.registration, seen_.nodes, &SeenNode::launched, &SeenNode::registered);
    from_spans("ready", delays.ready, seen_.nodes, &SeenNode::registered, &SeenNode::ready);
    from_spans("podStart", delays.pod_start,
               filtered(seen_.pods, [](const SeenPod& each) { return !each.has_volumes; }), &SeenPod::scheduled,
               &SeenPod::ready);
    // A look catches a pod stopping with a chance that grows with the time that this takes, so only the mean is sound.
    const auto stopped =
        filtered(seen_.pods, [](const SeenPod& each) { return each.removed != Time{} && each.ready != Time{}; });
    if (!stopped.empty()) {
      const Duration mean =
          sum_of(stopped, [](const SeenPod& each) { return each.removed - each.stopped; }) / std::ssize(stopped);
      delays.pod_stop = learnt.emplace_back("podStop", Delay{{std::chrono::round<std::chrono::seconds>(mean)}}).second;
    }
    return learnt;
  }

  /// A node of a group has no record of its launch, which is taken to be `to_register` before it joined.
  [[nodiscard]] std::vector<Tenure> tenures(const Catalog& catalog, Duration to_register) const {
    return map_to_vector(seen_.nodes, [&](const Observations::Node& node) {
      const Time launched = node.launched != Time{}    ? node.launched
                            : node.requested != Time{} ? node.requested
                                                       : node.registered - to_register;
      return Tenure{offering_name(node.labels.get(label::instance_type).text(), capacity_type_of(node.labels).text()),
                    charges_of({}, catalog, {}, node.labels).bill.instances,
                    node.seen > start_ ? std::optional(when(launched, node.seen)) : std::nullopt,
                    node.removed != Time{} ? std::optional(node.removed - start_) : std::nullopt};
    });
  }

  void add_pod_figures(Duration end, std::map<std::string_view, double>& figures) const {
    for (const Observations::Pod& pod : seen_.pods) {
      figures["evictions"] += pod.evicted ? 1 : 0;
      if (pod.ran_before) continue;
      const Duration since = pod.seen > start_ ? when(pod.created, pod.seen) : Duration{};
      const Duration last = pod.stopped != Time{} ? pod.stopped - start_ : end;
      const Duration waited =
          pod.scheduled != Time{} ? pod.scheduled - (pod.seen > start_ ? pod.created : start_) : last - since;
      figures["pendingPodSeconds"] +=
          std::chrono::duration<double>(std::clamp(waited, Duration{}, std::max(last - since, Duration{}))).count();
      figures["podStarts"] += pod.ready != Time{} ? 1 : 0;
      figures["pendingPods"] += pod.scheduled == Time{} && pod.stopped == Time{} ? 1 : 0;
    }
  }

 private:
  /// An object's own time, unless the cluster's clock is so far off that it is not before the look that saw it.
  [[nodiscard]] Duration when(Time own, Time seen) const {
    constexpr Duration longest_unseen = std::chrono::minutes(5);
    const bool is_plausible = own <= seen && seen - own <= seen_.interval + longest_unseen;
    return std::max((is_plausible ? own : seen) - start_, Duration{});
  }

  const Observations& seen_;
  Time start_;
};

void add_node_figures(const std::vector<Tenure>& nodes, Duration end, std::map<std::string_view, double>& figures) {
  std::map<Duration, double> changes;
  for (const Tenure& node : nodes) {
    const Duration billed = std::min(node.removed.value_or(end), end) - node.launched.value_or(Duration{});
    figures["cost"] += node.price.usd() * std::chrono::duration<double, std::ratio<3600>>(billed).count();
    figures["hourlyCost"] += node.removed ? 0 : node.price.usd();
    figures[node.removed ? "nodesRemoved" : "nodes"] += 1;
    figures["nodesLaunched"] += node.launched ? 1 : 0;
    changes[node.launched.value_or(Duration{})] += 1;
    if (node.removed) changes[*node.removed] -= 1;
  }
  double running = 0;
  for (const auto& [time, change] : changes) figures["peakNodes"] = std::max(figures["peakNodes"], running += change);
}

/// Pairs the launches of the two sides, and their removals, if they are of one offering and within `slack` of each
/// other. What happens within `slack` of the end may lack its partner for that reason alone.
std::optional<Backtest::Difference> find_first_difference(const std::vector<Tenure>& observed,
                                                          const std::vector<Tenure>& simulated, Duration slack,
                                                          Duration end) {
  struct Change {
    Duration at;
    bool is_observed;
    std::string_view verb;
    std::string_view offering;
    bool is_paired = false;
  };
  std::vector<Change> changes;
  for (const bool is_observed : {true, false}) {
    for (const Tenure& node : is_observed ? observed : simulated) {
      if (node.launched) changes.push_back({*node.launched, is_observed, "launches", node.offering});
      if (node.removed) changes.push_back({*node.removed, is_observed, "removes", node.offering});
    }
  }
  std::ranges::stable_sort(changes, {}, &Change::at);
  for (auto each = changes.begin(); each != changes.end(); ++each) {
    if (each->is_paired) continue;
    const auto too_late =
        std::find_if(each, changes.end(), [&](const Change& other) { return other.at > each->at + slack; });
    const auto is_like = [&](const Change& other) {
      return !other.is_paired && other.is_observed != each->is_observed && other.verb == each->verb;
    };
    const auto partner = std::find_if(
        each, too_late, [&](const Change& other) { return is_like(other) && other.offering == each->offering; });
    if (partner != too_late) {
      partner->is_paired = true;
      continue;
    }
    const auto instead = std::find_if(each, too_late, is_like);
    if (instead == too_late && each->at + slack > end) continue;
    const auto side = [](bool is_observed) { return is_observed ? "the cluster" : "the replay"; };
    return Backtest::Difference{
        each->at, fmt::format("{} {} one {}, and {} {}", side(each->is_observed), each->verb, each->offering,
                              side(!each->is_observed),
                              instead != too_late ? fmt::format("one {}", instead->offering)
                                                  : fmt::format("none within {}", describe(slack)))};
  }
  return std::nullopt;
}

}  // namespace

Backtest backtest(Scenario recording, const Catalog& catalog, const Options& options) {
  Backtest result;
  const std::optional<Observations>& seen = recording.observations;
  if (seen) result.delays = ObservedRun(recording, *seen).learn(recording.delays);
  result.replay = replay_with_range(recording, catalog, options, {.timeline = false});
  result.warnings = result.replay.warnings;
  for (const std::string_view name : split("cost hourlyCost nodes peakNodes nodesLaunched nodesRemoved podStarts "
                                           "evictions pendingPodSeconds pendingPods",
                                           " "))
    result.figures.push_back({std::string(name)});
  if (!seen) {
    result.warnings.emplace_back(
        "the recording lacks what the cluster's nodes and pods did, so there is nothing to set the replay against and "
        "no delay to learn; record it again with `provsim record --watch`");
    return result;
  }
  const ObservedRun run(recording, *seen);
  const Duration end = result.replay.duration;
  const std::vector<Tenure> observed = run.tenures(catalog, recording.delays.registration.values.front());
  std::map<std::string_view, double> figures;
  add_node_figures(observed, end, figures);
  run.add_pod_figures(end, figures);
  for (Backtest::Figure& figure : result.figures) figure.observed = std::round(figures[figure.name] * 1e9) / 1e9;
  const auto simulated = map_to_vector(result.replay.nodes, [](const Replay::Node& node) {
    return Tenure{offering_name(node.instance_type, node.capacity_type), node.price, node.launched, node.removed};
  });
  Duration from{};
  for (const Replay::Sample& sample : result.replay.series) {
    const auto count_at = [&](Duration time) {
      return std::ranges::count_if(observed, [&](const Tenure& each) {
        return each.launched.value_or(time) <= time && time < each.removed.value_or(Duration::max());
      });
    };
    std::int64_t most = count_at(from);
    for (const Tenure& each : observed) {
      if (each.launched && *each.launched > from && *each.launched <= sample.at)
        most = std::max<std::int64_t>(most, count_at(*each.launched));
    }
    result.observed_nodes.push_back(most);
    from = sample.at;
  }
  result.first_difference = find_first_difference(observed, simulated, seen->interval + std::chrono::minutes(1), end);
  return result;
}

}  // namespace sim
