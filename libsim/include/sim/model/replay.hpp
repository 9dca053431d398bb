#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/bill.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/scenario.hpp"

namespace sim {

enum class Happening : std::uint8_t {
  NodeRequested,
  NodeLaunched,
  NodeRegistered,
  NodeReady,
  NodeDraining,
  NodeRemoved,
  LaunchFailed,
  PodCreated,
  PodScheduled,
  PodRunning,
  PodEvicted,
  PodRemoved,
  Scaled,
  Applied,
  Deleted,
  FaultBegan,
  FaultEnded,
  Loop
};

constexpr std::string_view to_string(Happening kind) { return detail::enum_name(kind); }

/// The result of a scenario. Times count from its start. DaemonSet pods are left out unless a field says otherwise.
struct Replay {
  /// A timeline has millions of events, so their strings are indexes into `texts`, where 0 is the empty string.
  struct Event {
    Duration at{};
    Happening kind = Happening::Loop;
    std::uint32_t node = 0;
    std::uint32_t pod = 0;
    std::uint32_t workload = 0;
    std::uint32_t detail = 0;
  };

  /// An instance that was paid for.
  struct Node {
    std::string name;
    std::string pool;
    std::string instance_type;
    std::string zone;
    std::string capacity_type;
    HourlyPrice price;                 ///< At its launch, or at the start.
    std::optional<Duration> launched;  ///< nullopt for a node of the snapshot, as is `ready`.
    std::optional<Duration> ready;
    std::optional<Duration> removed;
    std::string removed_for;  ///< Such as `Empty`, `Underutilized`, `Expired` or `Interrupted`.
    Amounts requested;        ///< The requests that it was launched for, DaemonSet pods included.
    Amounts allocatable;
    double cost = 0;
    std::string outdated_by;  ///< Why it has to be replaced, such as a drift. Empty if it need not.
    Duration outdated_at{};
    std::int64_t evictions = 0;
  };

  /// The replacement of the outdated nodes of one NodePool or node group.
  struct Roll {
    std::string pool;
    std::string cause;
    std::int64_t nodes = 0;
    std::int64_t left = 0;  ///< Of those, at the end.
    Duration began{};
    Duration ended{};        ///< When the last of those that went was removed.
    std::int64_t surge = 0;  ///< The most nodes that the pool had meanwhile, beyond those that it began with.
    std::int64_t evictions = 0;
  };

  /// The longest time for which a workload that had running pods, and still wanted some, had none.
  struct Outage {
    std::string workload;
    std::int64_t replicas = 0;
    Duration since{};
    Duration lasted{};
  };

  /// A pod that waited longer than a node usually takes to start.
  struct Wait {
    PodRef pod;
    Duration since{};
    Duration lasted{};
    bool ran = false;  ///< False if the pod was deleted first, or is still waiting at the end.
    Cause cause;
    std::string fault;  ///< The scenario's fault that caused the wait, if any.
  };

  /// The interval since the sample before, up to and with `at`. The counts are its peaks, and the other levels its
  /// means. CPU is in cores and memory in bytes, with DaemonSet pods.
  struct Sample {
    static constexpr std::array<std::string_view, 8> levels{"nodes",           "runningPods",      "pendingPods",
                                                            "hourlyCost",      "cpuRequested",     "cpuAllocatable",
                                                            "memoryRequested", "memoryAllocatable"};
    static constexpr std::size_t counts = 3;  ///< So many of `levels` come first.
    using Levels = std::array<double, levels.size()>;

    Duration at{};
    std::int64_t nodes = 0;
    std::int64_t running_pods = 0;
    std::int64_t pending_pods = 0;
    HourlyPrice hourly_cost;
    double cost = 0;  ///< Cumulative.
    double cpu_requested = 0;
    double cpu_allocatable = 0;
    double memory_requested = 0;
    double memory_allocatable = 0;
    Levels least{};
    Levels mean{};
    Levels most{};
  };

  /// One of the scenario's events or faults. A fault that lasts to the end has no `until`.
  struct Mark {
    Duration at{};
    std::string text;
    bool is_fault = false;
    std::optional<Duration> until = at;
  };

  /// One number of the summary. docs/replay.md lists them.
  struct Figure {
    std::string name;
    std::string key;  ///< Set if `name` is a mapping.
    double value = 0;
  };

  /// Zero if there is none with that name and key.
  static double figure_in(const std::vector<Figure>& figures, std::string_view name, std::string_view key = {}) {
    for (const Figure& each : figures) {
      if (each.name == name && each.key == key) return each.value;
    }
    return 0;
  }

  /// The sums of a replay that is under way.
  struct Tally {
    Duration at{};
    double cost = 0;
    double evictions = 0;
    double pending_pod_seconds = 0;
  };

  /// The spread of one figure over several runs. A run whose mapping lacks the key counts as zero.
  struct Range {
    std::string name;
    std::string key;
    double min = 0;
    double median = 0;
    double max = 0;

    [[nodiscard]] bool overlaps(const Range& other) const { return min <= other.max && other.min <= max; }
  };

  /// Something that went wrong or was held up, and that no figure shows.
  struct Finding {
    enum class Kind : std::uint8_t {
      HeldAtMaximum,
      AmbiguousSelector,
      JobFailed,
      DrainBlocked,
      DriftedNodeKept,
      NodeKept,
      DrainForced,
      UpdateFailed
    };
    Kind kind = Kind::NodeKept;
    std::string object;  ///< Such as `HorizontalPodAutoscaler shop/web`.
    std::string message;
    std::string blocker;          ///< For a node: the budget, workload or pool that holds it up.
    bool ends_by_itself = false;  ///< The node only waits for a Job, or for its turn.
  };

  struct Check {
    Expectation expected;
    double value = 0;
    bool met = false;
  };

  std::string name;
  Time start;
  Duration duration{};
  std::optional<std::uint64_t> seed;
  std::vector<Figure> summary;  ///< In the order of `replay_figures` and then `replay_mappings`.
  std::vector<Check> checks;

  std::vector<Event> timeline;
  std::vector<std::string> texts{""};
  std::vector<Node> nodes;
  std::vector<Wait> waits;
  std::vector<PendingPod> pending;  ///< At the end.
  std::vector<Sample> series;       ///< Evenly spaced, up to about a thousand, and one at the end.
  std::shared_ptr<const Snapshot> final_snapshot;

  PriceSource price_source;
  std::vector<std::string> warnings;
  std::vector<Omission> not_checked;
  Scope simulated;
  Plan::Timing timing;
  std::vector<Finding> findings;
  std::vector<Roll> rolls;
  std::vector<Outage> outages;                  ///< Only those that ended.
  std::vector<PendingPod> pending_daemon_pods;  ///< At the end.
  Bill bill;                                    ///< Over the whole replay.
  std::optional<BestCommitment> best_commitment;
  /// Only `replay_with_range` sets these: the ranges over this run and those with `other_seeds` more seeds.
  std::vector<Range> ranges;
  std::size_t other_seeds = 0;
  std::vector<std::vector<Sample>> other_series;  ///< Of some of the runs with other seeds.
  std::vector<Mark> marks;                        ///< The first thousand, with or without the timeline.
  std::uint64_t work = 0;  ///< A measure of how long the run took that is the same on every machine.

  /// A figure of the summary, or zero if there is none with that name and key.
  [[nodiscard]] double figure(std::string_view figure_name, std::string_view key = {}) const {
    return figure_in(summary, figure_name, key);
  }

  /// The range of a figure, which is the figure alone if there were no other runs.
  [[nodiscard]] Range range(std::string_view figure_name) const {
    for (const Range& each : ranges) {
      if (each.name == figure_name && each.key.empty()) return each;
    }
    const double value = figure(figure_name);
    return {std::string(figure_name), "", value, value, value};
  }
};

constexpr std::string_view to_string(Replay::Finding::Kind kind) { return detail::enum_name(kind); }

/// Marks the pods that only hold room for others.
inline constexpr std::string_view spare_room_label = "provsim/spare-room";

/// A replay with so many loops is taken never to settle.
inline constexpr std::int64_t endless_loops = 20;

/// The names in a replay's summary.
inline constexpr std::string_view replay_figures =
    "cost billedCost hourlyCost nodes spotNodes peakNodes nodesLaunched nodesRemoved launchFailures interruptions "
    "loops "
    "runningPods daemonSetPods pendingPods peakPendingPods pendingPodSeconds podStarts evictions "
    "medianWaitSeconds p95WaitSeconds maxWaitSeconds cpuRequested cpuUtilization memoryUtilization";
inline constexpr std::string_view replay_mappings = "launchedByType removedByReason waitsByReason";

}  // namespace sim
