#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/base/money.hpp"
#include "sim/model/observations.hpp"
#include "sim/model/options.hpp"
#include "sim/model/snapshot.hpp"

// What happens to a cluster over time. Every `Duration` named `at` counts from the snapshot's `now`.

namespace sim {

/// A distribution of durations. A value drawn from a range is rounded to the second.
struct Delay {
  enum class Law : std::uint8_t {
    OneOf,     ///< Any of `values`. A single value makes a constant.
    Uniform,   ///< Between `values[0]` and `values[1]`.
    LogNormal  ///< The median is `values[0]`, and the 95th percentile is `values[1]`.
  };

  std::vector<Duration> values{Duration{}};
  Law law = Law::OneOf;

  static Delay of_seconds(int seconds) { return {{std::chrono::seconds(seconds)}}; }
};

/// docs/replay.md says where each default comes from.
struct Delays {
  static constexpr std::chrono::seconds usual_ready{11};

  // Each step in the start of a node counts from the previous step.
  Delay launch = Delay::of_seconds(3);
  Delay group_launch = Delay::of_seconds(26);  ///< In place of `launch`, for an instance of a node group.
  Delay registration = Delay::of_seconds(23);
  std::optional<Delay> ready;  ///< By default 11 seconds, and up to 15 in a run with a seed.
  /// From Ready until Karpenter counts the node as initialised. By default 1 second, and up to 5 in a run with a seed.
  std::optional<Delay> initialization;
  Delay termination;  ///< From the end of a drain to the end of the bill.
  Delay lost_node = Delay::of_seconds(90);

  Delay pod_start = Delay::of_seconds(2);
  std::optional<Delay> pod_stop;  ///< At most the pod's grace period, which is also the default.
  Delay volume_attach = Delay::of_seconds(10);
  Delay volume_detach = Delay::of_seconds(10);

  // The time between two requests of a client that has used up its burst. Zero means no limit.
  Duration controller_request = std::chrono::milliseconds(50);
  Duration scheduler_request = std::chrono::milliseconds(20);

  // The controllers' own timers. One that is optional replaces the controller's own setting if it is given.
  std::optional<Duration> batch_idle;
  std::optional<Duration> batch_max;
  Duration avoid_offering = std::chrono::minutes(3);
  Duration validation = std::chrono::seconds(15);
  Duration trial_per_node = std::chrono::milliseconds(3);
  std::optional<Duration> scan;
  std::optional<Duration> backoff;
  std::optional<Duration> join_timeout;
  Duration group_creation_timeout = std::chrono::minutes(20);
  Duration interruption_notice = std::chrono::minutes(2);
  Duration scaler_period = std::chrono::seconds(15);
};

/// A value over time. Each point holds until the next, and the first point also holds before its time.
struct Series {
  struct Point {
    Duration at{};
    double value = 0;
  };

  std::vector<Point> points;  ///< At least one, in order of time.
  bool linear = false;        ///< Interpolate linearly between points.
};

struct ScenarioEvent {
  /// `kubectl apply`. The objects use the symbols of the scenario's snapshot. Fields that describe a change, such as
  /// `Workload::outdated_spec` or `NodePool::edited_field`, are relative to the object at the time of the event.
  /// `Workload::resized` means that the manifest sets `replicas`.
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
    Scale workloads;  ///< Only the globs are used.
  };
  struct Unavailable {
    OfferingPattern offerings;
  };
  struct Interrupt {
    OfferingPattern offerings;
    std::optional<std::int64_t> count;  ///< By default every spot node that matches.
  };
  struct DenyLaunches {
    std::string pools = "*";  ///< A glob over the names of NodePools and node groups, as in `FailJoins`.
  };
  struct FailJoins {
    std::string pools = "*";
  };
  struct LoseZone {
    std::string zone;
  };
  /// Creates a node group that the inputs describe. The group does not exist before this event.
  struct CreateGroup {
    std::string name;
  };
  /// A new Kubernetes version or AMI: the nodes of NodePools drift, and EKS updates managed node groups.
  struct Upgrade {
    std::string pools = "*";
    std::string cause = "it is upgraded";  ///< For messages.
  };
  using Action = std::variant<Scale, Apply, Delete, Restart, Unavailable, Interrupt, DenyLaunches, FailJoins, LoseZone,
                              CreateGroup, Upgrade>;

  Duration at{};
  /// For `Unavailable`, `DenyLaunches`, `FailJoins` and `LoseZone`. By default they last to the end.
  std::optional<Duration> lasts;
  Action action;
  std::string origin;  ///< Where the scenario defines it, for messages. The same goes for every `origin` below.
};

/// A metric that the autoscalers of some workloads read. A resource or pod metric is given as the sum over all pods, in
/// cores or bytes, because each pod's share depends on the number of replicas.
struct MetricSeries {
  Scale workloads;   ///< Only the globs are used, as in `JobDuration`.
  std::string name;  ///< A `ScalingMetric::name`. May be empty if the scaler has one metric besides schedules.
  Series series;
  std::string origin;
};

struct JobDuration {
  Scale workloads;  ///< Jobs and CronJobs.
  Delay duration;
  std::string origin;
};

/// Pods that are created and deleted at recorded times. A pod that is evicted in between is recreated.
struct PodTrace {
  struct Row {
    std::string name;
    std::size_t pod = 0;  ///< An index into `templates`.
    Duration created{};
    std::optional<Duration> deleted;
  };

  Symbol name;
  std::vector<Pod> templates;
  std::vector<Row> rows;
};

struct SpotMarket {
  /// How many instances EC2 can supply across the matching offerings. If the number falls below the running instances,
  /// the newest are interrupted.
  struct Pool {
    OfferingPattern offerings;
    Series instances;
    std::string origin;
  };
  struct Price {
    Duration at{};  ///< Negative for a price that was set before the start.
    std::string zone;
    std::string instance_type;
    HourlyPrice price;
  };
  /// The share of spot instances that is interrupted in a month. A node gets the first matching rate.
  struct InterruptionRate {
    std::string region = "*";
    std::string instance_type = "*";
    double monthly = 0;
    double scale = 1;  ///< Multiplies the frequency that `monthly` implies.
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

  [[nodiscard]] bool allows(double value) const { return value >= min.value_or(value) && value <= max.value_or(value); }
};

struct Scenario {
  std::string name;
  Snapshot snapshot;
  /// By default, an hour after the last event, or after the last node launch or removal within a day of that event.
  /// A roll keeps the replay going for up to five weeks.
  std::optional<Duration> duration;
  std::vector<ScenarioEvent> events;  ///< In order of time.
  std::vector<MetricSeries> metrics;
  std::vector<JobDuration> jobs;
  std::vector<PodTrace> traces;
  SpotMarket spot;
  Delays delays;
  std::vector<Expectation> expectations;
  std::optional<Observations> observations;  ///< What really happened, if it is a recording.
};

/// The clock of a replay whose inputs mention no time: 2026-01-01T00:00:00Z.
inline constexpr Time default_start{std::chrono::seconds(1'767'225'600)};
/// The longest that a replay may last.
inline constexpr Duration longest_replay = std::chrono::hours(24 * 366 * 5);

}  // namespace sim
