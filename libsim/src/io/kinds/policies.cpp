#include <limits>

#include "io/kinds/readers.hpp"

namespace sim::detail {

void read_namespace(Decoder& in, const Field& root) {
  Namespace ns{in.name(), in.labels(root["metadata"]["labels"])};
  ns.labels[label::namespace_name] = ns.name;
  root["metadata"]["annotations"]["scheduler.alpha.kubernetes.io/node-selector"].warn_unmodelled(
      in.warnings, "new pods do not get that selector");
  in.snapshot.namespaces.push_back(std::move(ns));
}

void read_disruption_budget(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  DisruptionBudget budget{.name = in.name(), .ns = in.ns(), .selector = in.label_selector(spec["selector"])};
  if (const Field least = spec["minAvailable"]) budget.min_available = count_or_percent(least);
  if (const Field most = spec["maxUnavailable"]) budget.max_unavailable = count_or_percent(most);
  budget.evicts_unhealthy = spec["unhealthyPodEvictionPolicy"].text() == "AlwaysAllow";
  if (!in.changed("/spec")) budget.disruptions_allowed = root["status"]["disruptionsAllowed"].integer();
  in.snapshot.disruption_budgets.push_back(std::move(budget));
}

void read_limit_range(Decoder& in, const Field& root) {
  LimitRange range{.name = in.name(), .ns = in.ns()};
  for (const Field& item : root["spec"]["limits"].items()) {
    item.expect_only("type min max default defaultRequest maxLimitRequestRatio", in.warnings);
    LimitRange::Bounds& bounds = range.*limit_types.at(item["type"].required().choice(limit_type_names));
    bounds = {in.amounts(item["min"]), in.amounts(item["max"]), {}};
    for (const auto& [name, ratio] : item["maxLimitRequestRatio"].members())
      bounds.max_ratio[in.symbol(name)] = ratio.quantity(3);
    if (&bounds != &range.container) continue;
    // The API server fills in each default from the next best thing.
    range.default_limits = in.amounts(item["default"]);
    range.default_limits.fill_from(bounds.max);
    range.default_requests = in.amounts(item["defaultRequest"]);
    range.default_requests.fill_from(range.default_limits);
    range.default_requests.fill_from(bounds.min);
  }
  in.snapshot.limit_ranges.push_back(std::move(range));
}

void read_quota(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec.expect_only("hard scopes scopeSelector", in.warnings);
  ResourceQuota quota{
      .name = in.name(), .ns = in.ns(), .hard = in.bounds(spec["hard"]), .used = in.bounds(root["status"]["used"])};
  for (const char* name :
       {"count/deployments.apps", "count/replicasets.apps", "count/statefulsets.apps", "count/jobs.batch"}) {
    spec["hard"][name].warn_unmodelled(in.warnings, "every workload in the inputs is taken to be admitted");
  }
  for (const Symbol scope : in.symbols(spec["scopes"])) quota.scopes.require(scope, Requirement::exists());
  for (const Field& expression : spec["scopeSelector"]["matchExpressions"].items()) {
    quota.scopes.require(in.symbol(expression["scopeName"].required()), in.requirement(expression));
  }
  in.snapshot.quotas.push_back(std::move(quota));
}

void read_priority_class(Decoder& in, const Field& root) {
  in.snapshot.priority_classes.push_back({in.name(), root["value"].int32(0, std::numeric_limits<std::int32_t>::min()),
                                          root["globalDefault"].flag(),
                                          !root["preemptionPolicy"].chooses("Never", "PreemptLowerPriority")});
}

void read_runtime_class(Decoder& in, const Field& root) {
  const Field scheduling = root["scheduling"];
  in.snapshot.runtime_classes.push_back({in.name(), in.amounts(root["overhead"]["podFixed"]),
                                         in.labels(scheduling["nodeSelector"]),
                                         in.tolerations(scheduling["tolerations"])});
}

}  // namespace sim::detail
