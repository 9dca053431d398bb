#include <limits>
#include <map>

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

Json budget_json(const DisruptionBudget& budget) {
  Json json = new_object("policy/v1", "PodDisruptionBudget", budget.name.text(), budget.ns);
  Json& spec = json["spec"] = Json::object();
  if (budget.selector) spec["selector"] = selector_json(*budget.selector);
  if (budget.min_available) spec["minAvailable"] = count_json(*budget.min_available);
  if (budget.max_unavailable) spec["maxUnavailable"] = count_json(*budget.max_unavailable);
  if (budget.evicts_unhealthy) spec["unhealthyPodEvictionPolicy"] = "AlwaysAllow";
  if (budget.disruptions_allowed) json["status"]["disruptionsAllowed"] = *budget.disruptions_allowed;
  return json;
}

Json limit_range_json(const LimitRange& range) {
  Json limits = Json::array();
  for (std::size_t i = 0; i < limit_types.size(); ++i) {
    const LimitRange::Bounds* bounds = &(range.*limit_types[i]);
    Json item{{"type", limit_type_names[i]}};
    put(item, "min", amounts_json(bounds->min));
    put(item, "max", amounts_json(bounds->max));
    std::map<std::string, std::string> ratios;
    for (const auto& [name, thousandths] : bounds->max_ratio) ratios[name.str()] = format_millis(thousandths);
    put(item, "maxLimitRequestRatio", ratios);
    if (bounds == &range.container) {
      put(item, "default", amounts_json(range.default_limits));
      put(item, "defaultRequest", amounts_json(range.default_requests));
    }
    if (item.size() > 1) limits.push_back(std::move(item));
  }
  Json json = new_object("v1", "LimitRange", range.name.text(), range.ns);
  json["spec"]["limits"] = std::move(limits);
  return json;
}

Json resource_quota_json(const ResourceQuota& quota) {
  Json json = new_object("v1", "ResourceQuota", quota.name.text(), quota.ns);
  json["spec"]["hard"] = amounts_json(quota.hard);
  for (Json& expression : expressions_json(quota.scopes)) {
    const Json scope = expression["key"];
    expression.erase("key");
    expression["scopeName"] = scope;
    json["spec"]["scopeSelector"]["matchExpressions"].push_back(std::move(expression));
  }
  if (!quota.used.empty()) json["status"]["used"] = amounts_json(quota.used);
  return json;
}

Json priority_class_json(const PriorityClass& priority) {
  Json json = new_object("scheduling.k8s.io/v1", "PriorityClass", priority.name.text());
  json["value"] = priority.value;
  put(json, "globalDefault", priority.is_default);
  if (!priority.may_preempt) json["preemptionPolicy"] = "Never";
  return json;
}

Json runtime_class_json(const RuntimeClass& runtime) {
  Json json = new_object("node.k8s.io/v1", "RuntimeClass", runtime.name.text());
  if (!runtime.overhead.empty()) json["overhead"]["podFixed"] = amounts_json(runtime.overhead);
  put(json, "scheduling", placement_json({.node_selector = runtime.node_selector, .tolerations = runtime.tolerations}));
  return json;
}

}  // namespace

void read_namespace(Decoder& in, const Field& root) {
  Namespace ns{in.name(), in.labels(root["metadata"]["labels"])};
  ns.labels[label::namespace_name] = ns.name;
  root["metadata"]["annotations"]["scheduler.alpha.kubernetes.io/node-selector"].warn_unmodelled(
      "new pods do not get that selector");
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
    item.expect_only("type min max default defaultRequest maxLimitRequestRatio");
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
  spec.expect_only("hard scopes scopeSelector");
  ResourceQuota quota{
      .name = in.name(), .ns = in.ns(), .hard = in.bounds(spec["hard"]), .used = in.bounds(root["status"]["used"])};
  for (const char* name :
       {"count/deployments.apps", "count/replicasets.apps", "count/statefulsets.apps", "count/jobs.batch"}) {
    spec["hard"][name].warn_unmodelled("every workload in the inputs is taken to be admitted");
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

void write_policies(const Snapshot& snapshot, List& list) {
  for (const Namespace& ns : snapshot.namespaces) {
    Json json = new_object("v1", "Namespace", ns.name.text());
    put_labels(json, ns.labels);
    list.add(json);
  }
  for (const PriorityClass& each : snapshot.priority_classes) list.add(priority_class_json(each));
  for (const RuntimeClass& each : snapshot.runtime_classes) list.add(runtime_class_json(each));
  for (const LimitRange& each : snapshot.limit_ranges) list.add(limit_range_json(each));
  for (const ResourceQuota& each : snapshot.quotas) list.add(resource_quota_json(each));
  for (const DisruptionBudget& each : snapshot.disruption_budgets) list.add(budget_json(each));
}

}  // namespace sim::detail
