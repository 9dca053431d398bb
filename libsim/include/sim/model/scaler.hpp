#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/workload.hpp"

// The objects that change demand as time passes. Only a replay runs them.

namespace sim {

/// A metric of a HorizontalPodAutoscaler, or a trigger of a ScaledObject.
struct ScalingMetric {
  enum class Target : std::uint8_t {
    Utilization,   ///< The percentage of the ready pods' requests for the resource `name`.
    PodAverage,    ///< A resource or pod metric, averaged over the ready pods. CPU is in cores.
    Value,         ///< An object or external metric.
    AverageValue,  ///< An object or external metric, divided by the replicas.
    Schedule       ///< KEDA's cron trigger: `target` replicas from `start` to `end`.
  };

  std::string name;  ///< The resource or metric; for a trigger, its name or else its type.
  Target kind = Target::AverageValue;
  double target = 1;
  Symbol container;       ///< If set, only this container's request counts.
  double activation = 0;  ///< A trigger is active above this value.
  std::string start;
  std::string end;
  std::string time_zone;
};

/// One direction of an autoscaler's `behavior`.
struct ScalingRules {
  enum class Select : std::uint8_t { Max, Min, Disabled };
  struct Policy {
    CountOrPercent change;
    Duration period{};
  };

  Duration window{};
  std::vector<Policy> policies;
  Select select = Select::Max;
  double tolerance = 0.1;
};

/// A HorizontalPodAutoscaler, or a KEDA ScaledObject together with the HPA that it creates.
struct Scaler {
  struct Behavior {
    ScalingRules up{.policies = {{{4, false}, std::chrono::seconds(15)}, {{100, true}, std::chrono::seconds(15)}}};
    ScalingRules down{.window = std::chrono::minutes(5), .policies = {{{100, true}, std::chrono::seconds(15)}}};
  };
  struct Keda {
    Duration polling = std::chrono::seconds(30);
    Duration cooldown = std::chrono::minutes(5);
    Duration initial_cooldown{};
    std::optional<std::int64_t> idle_replicas;
    bool paused = false;
    std::optional<std::int64_t> paused_replicas;
  };

  Symbol name;
  Symbol ns = detail::value::default_name;
  Owner target;
  std::int64_t min = 1;
  std::int64_t max = 1;
  std::vector<ScalingMetric> metrics;
  std::optional<Behavior> behavior;  ///< If unset, the HPA's legacy rate limits apply.
  std::optional<Keda> keda;

  [[nodiscard]] const char* kind() const { return keda ? "ScaledObject" : "HorizontalPodAutoscaler"; }
};

struct CronJob {
  enum class Overlap : std::uint8_t { Allow, Forbid, Replace };

  Workload job;  ///< The job template, named after the CronJob.
  std::string schedule;
  std::string time_zone;  ///< Empty for UTC.
  Overlap overlap = Overlap::Allow;
  bool suspended = false;
  std::optional<Duration> starting_deadline;
  std::optional<Time> last_scheduled;  ///< `@every` counts from this, or else from the creation.
};

}  // namespace sim
