#include <cmath>
#include <set>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

using Target = ScalingMetric::Target;

std::string target_quantity(const ScalingMetric& metric) { return format_millis(std::llround(metric.target * 1000)); }

bool is_of_resource(const ScalingMetric& metric) {
  return metric.kind == Target::Utilization ||
         (metric.kind == Target::PodAverage &&
          (metric.name == "cpu" || metric.name == "memory" || !metric.container.empty()));
}

std::string_view target_type(const ScalingMetric& metric) {
  if (metric.kind == Target::Utilization) return "Utilization";
  return metric.kind == Target::Value ? "Value" : "AverageValue";
}

/// An Object metric comes back as an External one, which scales alike.
Json hpa_metric_json(const ScalingMetric& metric) {
  Json target{{"type", target_type(metric)}};
  if (metric.kind == Target::Utilization) {
    target["averageUtilization"] = std::llround(metric.target);
  } else {
    target[metric.kind == Target::Value ? "value" : "averageValue"] = target_quantity(metric);
  }
  if (is_of_resource(metric)) {
    const bool whole = metric.container.empty();
    Json source{{"name", metric.name}, {"target", target}};
    put(source, "container", metric.container);
    return {{"type", whole ? "Resource" : "ContainerResource"}, {whole ? "resource" : "containerResource", source}};
  }
  const bool of_pods = metric.kind == Target::PodAverage;
  return {{"type", of_pods ? "Pods" : "External"},
          {of_pods ? "pods" : "external", {{"metric", {{"name", metric.name}}}, {"target", target}}}};
}

/// The model keeps a trigger's name and not its type, so `external` stands for any.
Json trigger_json(const ScalingMetric& metric) {
  if (is_of_resource(metric)) {
    Json settings{{"value", target_quantity(metric)}};
    put(settings, "containerName", metric.container);
    return {{"type", metric.name}, {"metricType", target_type(metric)}, {"metadata", settings}};
  }
  const std::string target = fmt::format("{}", metric.target);
  if (metric.kind == Target::Schedule) {
    return {
        {"type", "cron"},
        {"name", metric.name},
        {"metadata",
         {{"start", metric.start}, {"end", metric.end}, {"timezone", metric.time_zone}, {"desiredReplicas", target}}}};
  }
  return {{"type", "external"},
          {"name", metric.name},
          {"metricType", target_type(metric)},
          {"metadata", {{"threshold", target}, {"activationThreshold", fmt::format("{}", metric.activation)}}}};
}

Json scaling_rules_json(const ScalingRules& rules) {
  Json json{{"selectPolicy", name_in(select_policy_names, rules.select)}};
  put_seconds(json, "stabilizationWindowSeconds", rules.window);
  if (rules.tolerance != ScalingRules{}.tolerance) json["tolerance"] = fmt::format("{}", rules.tolerance);
  for (const ScalingRules::Policy& each : rules.policies) {
    Json policy{{"type", each.change.percent ? "Percent" : "Pods"}, {"value", each.change.value}};
    put_seconds(policy, "periodSeconds", each.period);
    json["policies"].push_back(std::move(policy));
  }
  return json;
}

Json behavior_json(const Scaler::Behavior& behavior) {
  return {{"scaleUp", scaling_rules_json(behavior.up)}, {"scaleDown", scaling_rules_json(behavior.down)}};
}

Json scale_target_json(Owner target) {
  Json json;
  put(json, "apiVersion", api_version_of(target.kind));
  json["kind"] = to_string(target.kind);
  json["name"] = target.name.text();
  return json;
}

Json bounds_json(const ReplicaBounds& bounds) {
  Json json = new_object("autoscaling/v2", "HorizontalPodAutoscaler", bounds.name.text(), bounds.ns);
  json["spec"] = {
      {"scaleTargetRef", scale_target_json(bounds.target)}, {"minReplicas", bounds.min}, {"maxReplicas", bounds.max}};
  return json;
}

Json hpa_json(const Scaler& scaler) {
  Json json = bounds_json({scaler.name, scaler.ns, scaler.target, scaler.min, scaler.max});
  json["spec"]["metrics"] = map_to_vector(scaler.metrics, hpa_metric_json);
  if (scaler.behavior) json["spec"]["behavior"] = behavior_json(*scaler.behavior);
  return json;
}

Json scaled_object_json(const Scaler& scaler, const Scaler::Keda& keda) {
  Json json = new_object("keda.sh/v1alpha1", "ScaledObject", scaler.name.text(), scaler.ns);
  if (keda.paused) annotate(json, "autoscaling.keda.sh/paused", "true");
  if (keda.paused_replicas)
    annotate(json, "autoscaling.keda.sh/paused-replicas", std::to_string(*keda.paused_replicas));
  Json& spec = json["spec"];
  spec = {{"scaleTargetRef", scale_target_json(scaler.target)},
          {"minReplicaCount", scaler.min},
          {"maxReplicaCount", scaler.max}};
  put(spec, "idleReplicaCount", keda.idle_replicas);
  put_seconds(spec, "pollingInterval", keda.polling);
  put_seconds(spec, "cooldownPeriod", keda.cooldown);
  put_seconds(spec, "initialCooldownPeriod", keda.initial_cooldown);
  if (scaler.behavior) spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"] = behavior_json(*scaler.behavior);
  spec["triggers"] = map_to_vector(scaler.metrics, trigger_json);
  return json;
}

}  // namespace

void write_scalers(const Snapshot& snapshot, List& list) {
  std::set<std::pair<Symbol, Symbol>> written;
  for (const Scaler& scaler : snapshot.scalers) {
    list.add(scaler.keda ? scaled_object_json(scaler, *scaler.keda) : hpa_json(scaler));
    if (!scaler.keda) written.emplace(scaler.ns, scaler.name);
  }
  // Bounds without a scaler are read from an autoscaler that a ScaledObject owns.
  for (const ReplicaBounds& bounds : snapshot.replica_bounds) {
    if (written.contains({bounds.ns, bounds.name})) continue;
    const Scaler* owner = find_if(snapshot.scalers, [&](const Scaler& each) {
      return each.keda && each.ns == bounds.ns && each.target == bounds.target;
    });
    Json json = bounds_json(bounds);
    json["metadata"]["ownerReferences"].push_back({{"apiVersion", "keda.sh/v1alpha1"},
                                                   {"kind", "ScaledObject"},
                                                   {"name", (owner != nullptr ? owner->name : bounds.name).text()}});
    list.add(json);
  }
}

}  // namespace sim::detail::recording
