#include "io/kinds/readers.hpp"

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
void read_scaling_rules(Decoder& in, const Field& field, ScalingRules& rules) {
  field.expect_only("stabilizationWindowSeconds selectPolicy policies tolerance", in.warnings);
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

}  // namespace

double read_target_amount(const Field& field) {
  const std::int64_t thousandths = field.required().quantity(3);
  if (thousandths == 0) field.reject("should be above zero");
  return static_cast<double>(thousandths) / 1000;
}

Owner read_scale_target(Decoder& in, const Field& reference) {
  const bool built_in = reference["apiVersion"].text().find('.') == std::string_view::npos;
  return {built_in ? workload_kind(reference["kind"].text("Deployment")) : WorkloadKind::Other,
          in.symbol(reference["name"].required())};
}

std::optional<Scaler::Behavior> read_behavior(Decoder& in, const Field& field) {
  if (!field) return std::nullopt;
  field.expect_only("scaleUp scaleDown", in.warnings);
  Scaler::Behavior behavior;
  read_scaling_rules(in, field["scaleUp"], behavior.up);
  read_scaling_rules(in, field["scaleDown"], behavior.down);
  return behavior;
}

void read_hpa(Decoder& in, const Field& root) {
  constexpr std::int32_t default_utilization = 80;
  const Field spec = root["spec"].required();
  spec.expect_only("scaleTargetRef minReplicas maxReplicas metrics behavior targetCPUUtilizationPercentage",
                   in.warnings);
  Scaler scaler{.name = in.name(),
                .ns = in.ns(),
                .target = read_scale_target(in, spec["scaleTargetRef"]),
                .min = spec["minReplicas"].int32(1)};
  scaler.max = spec["maxReplicas"].required().int32(1, static_cast<std::int32_t>(scaler.min));
  in.snapshot.replica_bounds.push_back({scaler.name, scaler.ns, scaler.target, scaler.min, scaler.max});
  if (is_made_by_keda(root["metadata"])) return;

  for (const char* key : {"autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior"})
    root["metadata"]["annotations"][key].warn_unmodelled(in.warnings, "dump the autoscaler as autoscaling/v2");
  for (const Field& metric : spec["metrics"].items()) scaler.metrics.push_back(read_hpa_metric(in, metric));
  if (scaler.metrics.empty()) {
    const std::int32_t percent = spec["targetCPUUtilizationPercentage"].int32(default_utilization, 1);
    scaler.metrics.push_back({.name = "cpu", .kind = Target::Utilization, .target = static_cast<double>(percent)});
  }
  scaler.behavior = read_behavior(in, spec["behavior"]);
  in.snapshot.scalers.push_back(std::move(scaler));
}

}  // namespace sim::detail
