#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/base/money.hpp"
#include "sim/model/options.hpp"
#include "sim/model/snapshot.hpp"

// What happens to a cluster over time. Every `Duration` named `at` counts from the snapshot's `now`.

namespace sim {

/// A time that something takes. One that is drawn from a range is rounded to the second.
struct Delay {
  enum class Law : std::uint8_t {
    OneOf,     ///< Any of `values`, so a single one is a constant.
    Uniform,   ///< From the first of `values` to the second.
    LogNormal  ///< With the first as its median, and the second as its 95th percentile.
  };

  std::vector<Duration> values{Duration{}};
  Law law = Law::OneOf;

  static Delay of_seconds(int seconds) { return {{std::chrono::seconds(seconds)}}; }
};

/// docs/replay.md says where each default comes from.
struct Delays {
  // Each step of a new node counts from the one before.
  Delay launch = Delay::of_seconds(3);
  Delay group_launch = Delay::of_seconds(26);  ///< In place of `launch`, for an instance of a node group.
  Delay registration = Delay::of_seconds(23);
  std::optional<Delay> ready;  ///< By default 11 seconds, and up to 15 in a run with a seed.
  Delay termination;           ///< From the end of a drain to the end of the bill.
  Delay lost_node = Delay::of_seconds(90);

  Delay pod_start = Delay::of_seconds(2);
  std::optional<Delay> pod_stop;  ///< At most the pod's grace period, which is also the default.
  Delay volume_attach = Delay::of_seconds(10);
  Delay volume_detach = Delay::of_seconds(10);

  // The controllers' own timers.
  Duration batch_idle = std::chrono::seconds(1);
  Duration batch_max = std::chrono::seconds(10);
  Duration avoid_offering = std::chrono::minutes(3);
  Duration validation = std::chrono::seconds(15);
  Duration trial_per_node = std::chrono::milliseconds(3);
  Duration scan = std::chrono::seconds(10);
  Duration backoff = std::chrono::minutes(5);
  Duration join_timeout = std::chrono::minutes(15);
  Duration group_creation_timeout = std::chrono::minutes(20);
  Duration interruption_notice = std::chrono::minutes(2);
  Duration scaler_period = std::chrono::seconds(15);
};

/// A value that holds from each point to the next. The first also holds before its time.
struct Series {
  struct Point {
    Duration at{};
    double value = 0;
  };

  std::vector<Point> points;  ///< At least one, in order of time.
  bool linear = false;        ///< The value moves in a straight line to the next point.
};

struct ScenarioEvent {
  /// Their symbols are those of the scenario's snapshot. What they say of a change, such as `Workload::outdated_spec`
  /// or `NodePool::edited_field`, compares with the object as the event finds it. `resized` means that the manifest
  /// gives `replicas`.
  struct Apply {
    std::shared_ptr<const Snapshot> objects;
  };
  struct Delete {
    std::string kind;  ///< As in a manifest, such as `Deployment`.
    std::string ns;
    std::string name;
  };
  /// `kubectl rollout restart`.
  struct Restart {
    Scale workloads;  ///< Only its globs count.
  };
  struct Unavailable {
    OfferingPattern offerings;
  };
  struct Interrupt {
    OfferingPattern offerings;
    std::optional<std::int64_t> count;  ///< By default every spot node that matches.
  };
  struct DenyLaunches {
    std::string pools = "*";  ///< A glob over the names of NodePools and node groups, like the next.
  };
  struct FailJoins {
    std::string pools = "*";
  };
  struct LoseZone {
    std::string zone;
  };
  /// A node group of the inputs, which does not exist until then.
  struct CreateGroup {
    std::string name;
  };
  using Action = std::variant<Scale, Apply, Delete, Restart, Unavailable, Interrupt, DenyLaunches, FailJoins, LoseZone,
                              CreateGroup>;

  Duration at{};
  /// For `Unavailable`, `DenyLaunches`, `FailJoins` and `LoseZone`. By default they last to the end.
  std::optional<Duration> lasts;
  Action action;
  std::string origin;  ///< Where it is written, for messages, like every `origin` below.
};

/// What the autoscalers of some workloads measure. For a resource or a metric of pods it is the sum over all pods, in
/// cores or bytes, since the share of each depends on how many there are.
struct MetricSeries {
  Scale workloads;   ///< Only its globs count, like the next.
  std::string name;  ///< A `ScalingMetric::name`. It may be empty if the scaler has one metric, schedules aside.
  Series series;
  std::string origin;
};

struct JobDuration {
  Scale workloads;  ///< Jobs and CronJobs.
  Delay duration;
  std::string origin;
};

/// Pods that come and go at recorded times. One that is evicted meanwhile is created again.
struct PodTrace {
  struct Row {
    std::string name;
    std::size_t pod = 0;  ///< Its place in `templates`.
    Duration created{};
    std::optional<Duration> deleted;
  };

  Symbol name;
  std::vector<Pod> templates;
  std::vector<Row> rows;
};

struct SpotMarket {
  /// How many instances EC2 has for us among some offerings together. If it falls below those that run, the newest are
  /// interrupted.
  struct Pool {
    OfferingPattern offerings;
    Series instances;
    std::string origin;
  };
  struct Price {
    Duration at{};  ///< Negative for one that was set before the start.
    std::string zone;
    std::string instance_type;
    HourlyPrice price;
  };
  /// The share of spot instances that is interrupted in a month. The first that matches a node counts.
  struct InterruptionRate {
    std::string region = "*";
    std::string instance_type = "*";
    double monthly = 0;
    double scale = 1;  ///< They come so many times as often as that share means.
  };

  std::vector<Pool> pools;
  std::vector<Price> prices;  ///< In order of time.
  std::vector<InterruptionRate> interruptions;
};

/// Bounds on a figure of a result's summary.
struct Expectation {
  std::string figure;
  std::string key;  ///< For a figure that is a mapping, such as `launchedByType`.
  std::optional<double> min;
  std::optional<double> max;
  std::string origin;
};

struct Scenario {
  std::string name;
  Snapshot snapshot;
  /// By default it ends an hour after the last event, or after the last node that came or went in the day after that.
  std::optional<Duration> duration;
  std::vector<ScenarioEvent> events;  ///< In order of time.
  std::vector<MetricSeries> metrics;
  std::vector<JobDuration> jobs;
  std::vector<PodTrace> traces;
  SpotMarket spot;
  Delays delays;
  std::vector<Expectation> expectations;
};

/// The clock of a replay whose inputs mention no time: 2026-01-01T00:00:00Z.
inline constexpr Time default_start{std::chrono::seconds(1'767'225'600)};
/// The longest that a replay may last.
inline constexpr Duration longest_replay = std::chrono::hours(24 * 366 * 5);

}  // namespace sim
