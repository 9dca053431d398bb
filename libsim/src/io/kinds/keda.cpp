#include <array>

#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

using Target = ScalingMetric::Target;

/// Each type of trigger has its own name for the value that one replica should handle.
constexpr std::string_view threshold_keys =
    "threshold targetValue value queueLength lagThreshold listLength targetQueryValue queryValue targetMetricValue "
    "targetQueueSize messageCount shardCount unprocessedEventThreshold thresholdValue pendingEntriesCount "
    "streamLength lagCount msgBacklogThreshold depthThreshold blobCount objectCount targetObjectCount "
    "subscriptionSize targetWorkflowQueueLength targetPipelinesQueueLength";

std::optional<double> default_threshold(std::string_view type) {
  constexpr std::array<std::string_view, 3> ten{"kafka", "apache-kafka", "gcp-pubsub"};
  constexpr std::array<std::string_view, 6> five{"aws-sqs-queue", "azure-queue",   "azure-servicebus",
                                                 "redis",         "redis-cluster", "redis-sentinel"};
  if (contains(ten, type)) return 10;
  return contains(five, type) ? std::optional(5.0) : std::nullopt;
}

double read_activation(const Field& settings) {
  for (const auto& [key, value] : settings.members()) {
    if (key.starts_with("activation") && !value.text().empty()) return value.number().value_or(0);
  }
  return 0;
}

double read_positive(const Field& field) {
  const double number = field.required().number().value_or(0);
  if (number <= 0) field.reject("should be above zero");
  return number;
}

ScalingMetric read_resource_trigger(Decoder& in, const Field& trigger) {
  const Field settings = trigger["metadata"];
  const Field type = settings["type"] && !trigger["metricType"] ? settings["type"] : trigger["metricType"];
  const double target = read_target_amount(settings["value"]);
  return {.name = trigger["type"].str(),
          .kind = type.required().chooses("AverageValue", "Utilization") ? Target::PodAverage : Target::Utilization,
          .target = target,
          .container = in.symbol(settings["containerName"])};
}

std::optional<ScalingMetric> read_trigger(Decoder& in, const Field& trigger) {
  const std::string_view type = trigger["type"].required().text();
  if (type == "cpu" || type == "memory") return read_resource_trigger(in, trigger);
  const Field settings = trigger["metadata"];
  ScalingMetric metric{.name = std::string(trigger["name"].text().empty() ? type : trigger["name"].text())};
  if (type == "cron") {
    metric.kind = Target::Schedule;
    metric.target = settings["desiredReplicas"].required().int32(0);
    metric.start = checked_schedule(settings["start"], settings["start"].required().text());
    metric.end = checked_schedule(settings["end"], settings["end"].required().text());
    metric.time_zone = settings["timezone"].str();
    return metric;
  }
  const auto keys = split(threshold_keys, " ");
  const auto* key = find_if(keys, [&](std::string_view each) { return !settings[each].text().empty(); });
  const std::optional<double> target = key != nullptr ? read_positive(settings[*key]) : default_threshold(type);
  if (!target) {
    in.warn(fmt::format("a KEDA trigger of type {} has no threshold that is known, so a replay leaves it out", type));
    return std::nullopt;
  }
  metric.kind = trigger["metricType"].chooses("Value", "AverageValue") ? Target::Value : Target::AverageValue;
  metric.target = *target;
  metric.activation = read_activation(settings);
  return metric;
}

/// KEDA takes any word that is not a boolean for true.
bool is_switched_on(const Field& annotation) {
  return annotation && !contains(std::array<std::string_view, 3>{"false", "f", "0"}, lower_case(annotation.text()));
}

Scaler::Keda read_keda_settings(const Field& root) {
  const Field spec = root["spec"];
  const Field annotations = root["metadata"]["annotations"];
  Scaler::Keda keda{.idle_replicas = spec["idleReplicaCount"].integer(),
                    .paused_replicas = annotations["autoscaling.keda.sh/paused-replicas"].integer()};
  if (const auto seconds = spec["pollingInterval"].integer(1)) keda.polling = std::chrono::seconds(*seconds);
  keda.cooldown = read_seconds(spec["cooldownPeriod"]).value_or(keda.cooldown);
  keda.initial_cooldown = read_seconds(spec["initialCooldownPeriod"]).value_or(keda.initial_cooldown);
  keda.paused = keda.paused_replicas || is_switched_on(annotations["autoscaling.keda.sh/paused"]);
  for (const char* key : {"autoscaling.keda.sh/paused-scale-in", "autoscaling.keda.sh/paused-scale-out",
                          "autoscaling.keda.sh/force-activation"}) {
    if (is_switched_on(annotations[key])) annotations[key].warn_unmodelled("a replay goes by the triggers");
  }
  spec["fallback"].warn_unmodelled("no trigger fails in a replay");
  if (const Field modifiers = spec["advanced"]["scalingModifiers"]; !modifiers["formula"].text().empty())
    modifiers.warn_unmodelled("in a replay each trigger counts by itself, and the highest wins");
  return keda;
}

}  // namespace

void read_scaled_object(Decoder& in, const Field& root) {
  constexpr std::int32_t default_max = 100;
  const Field spec = root["spec"].required();
  spec.expect_only(
      "scaleTargetRef pollingInterval cooldownPeriod initialCooldownPeriod idleReplicaCount minReplicaCount "
      "maxReplicaCount fallback advanced triggers");
  Scaler scaler{.name = in.name(),
                .ns = in.ns(),
                .target = read_scale_target(in, spec["scaleTargetRef"]),
                .min = spec["minReplicaCount"].int32(0),
                .max = spec["maxReplicaCount"].int32(default_max),
                .behavior = read_behavior(spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"]),
                .keda = read_keda_settings(root)};
  if (scaler.min > scaler.max)
    spec["minReplicaCount"].reject(fmt::format("is above the maximum of {}; lower it", scaler.max));
  for (const Field& trigger : spec["triggers"].required().items()) {
    if (auto metric = read_trigger(in, trigger)) scaler.metrics.push_back(std::move(*metric));
  }
  if (!scaler.metrics.empty()) in.snapshot.scalers.push_back(std::move(scaler));
}

}  // namespace sim::detail
