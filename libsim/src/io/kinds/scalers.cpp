#include <cmath>
#include <set>

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

using Target = ScalingMetric::Target;

ScalingMetric read_resource_metric(Decoder& in, const Field& source) {
  const Field share = source["target"].required()["averageUtilization"];
  return {.name = source["name"].required().str(),
          .kind = share ? Target::Utilization : Target::PodAverage,
          .target = read_target_amount(share ? share : source["target"]["averageValue"]),
          .container = in.symbol(source["container"])};
}

ScalingMetric read_hpa_metric(Decoder& in, const Field& metric) {
  constexpr Names<5> types{"Resource", "ContainerResource", "Pods", "Object", "External"};
  constexpr Names<5> keys{"resource", "containerResource", "pods", "object", "external"};
  const std::string_view key = keys.at(metric["type"].required().choice(types));
  const Field source = metric[key].required();
  if (key == "resource" || key == "containerResource") return read_resource_metric(in, source);
  const Field target = source["target"].required();
  const bool whole = key != "pods" && (target["type"].text() == "Value" || !target["averageValue"]);
  const Target average = key == "pods" ? Target::PodAverage : Target::AverageValue;
  return {.name = source["metric"]["name"].required().str(),
          .kind = whole ? Target::Value : average,
          .target = read_target_amount(target[whole ? "value" : "averageValue"])};
}

/// A field that is absent keeps the value that `rules` has.
void read_scaling_rules(const Field& field, ScalingRules& rules) {
  field.expect_only("stabilizationWindowSeconds selectPolicy policies tolerance");
  rules.window = read_seconds(field["stabilizationWindowSeconds"]).value_or(rules.window);
  rules.select = static_cast<ScalingRules::Select>(field["selectPolicy"].choice(select_policy_names));
  if (field["tolerance"]) rules.tolerance = static_cast<double>(field["tolerance"].quantity(6)) / 1e6;
  if (field["policies"].items().empty()) return;
  rules.policies = map_to_vector(field["policies"].items(), [](const Field& policy) {
    return ScalingRules::Policy{
        {policy["value"].required().int32(1, 1), policy["type"].required().chooses("Percent", "Pods")},
        std::chrono::seconds(policy["periodSeconds"].required().int32(1, 1))};
  });
}

bool is_made_by_keda(const Field& metadata) {
  return std::ranges::any_of(metadata["ownerReferences"].items(),
                             [](const Field& owner) { return owner["kind"].text() == "ScaledObject"; });
}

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

Json bounds_json(const ReplicaBounds& bounds) {
  Json json = new_object("autoscaling/v2", "HorizontalPodAutoscaler", bounds.name.text(), bounds.ns);
  json["spec"] = {
      {"scaleTargetRef", reference_json(bounds.target)}, {"minReplicas", bounds.min}, {"maxReplicas", bounds.max}};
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
  spec = {{"scaleTargetRef", reference_json(scaler.target)},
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

double read_target_amount(const Field& field) {
  const std::int64_t thousandths = field.required().quantity(3);
  if (thousandths == 0) field.reject("should be above zero");
  return static_cast<double>(thousandths) / 1000;
}

Owner read_scale_target(Decoder& in, const Field& reference) {
  std::ignore = reference["name"].required();
  return in.reference(reference);
}

std::optional<Scaler::Behavior> read_behavior(const Field& field) {
  if (!field) return std::nullopt;
  field.expect_only("scaleUp scaleDown");
  Scaler::Behavior behavior;
  read_scaling_rules(field["scaleUp"], behavior.up);
  read_scaling_rules(field["scaleDown"], behavior.down);
  return behavior;
}

void read_hpa(Decoder& in, const Field& root) {
  constexpr std::int32_t default_utilization = 80;
  const Field spec = root["spec"].required();
  spec.expect_only("scaleTargetRef minReplicas maxReplicas metrics behavior targetCPUUtilizationPercentage");
  Scaler scaler{.name = in.name(),
                .ns = in.ns(),
                .target = read_scale_target(in, spec["scaleTargetRef"]),
                .min = spec["minReplicas"].int32(1)};
  scaler.max = spec["maxReplicas"].required().int32(1, static_cast<std::int32_t>(scaler.min));
  in.snapshot.replica_bounds.push_back({scaler.name, scaler.ns, scaler.target, scaler.min, scaler.max});
  if (is_made_by_keda(root["metadata"])) return;

  for (const char* key : {"autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior"})
    root["metadata"]["annotations"][key].warn_unmodelled("dump the autoscaler as autoscaling/v2");
  for (const Field& metric : spec["metrics"].items()) scaler.metrics.push_back(read_hpa_metric(in, metric));
  if (scaler.metrics.empty()) {
    const std::int32_t percent = spec["targetCPUUtilizationPercentage"].int32(default_utilization, 1);
    scaler.metrics.push_back({.name = "cpu", .kind = Target::Utilization, .target = static_cast<double>(percent)});
  }
  scaler.behavior = read_behavior(spec["behavior"]);
  in.snapshot.scalers.push_back(std::move(scaler));
}

Json editable_part(const Scaler& scaler) { return {{"spec", {{"metrics", hpa_json(scaler)["spec"]["metrics"]}}}}; }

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

}  // namespace sim::detail
