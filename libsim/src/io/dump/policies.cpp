#include <map>

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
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

Json quota_json(const ResourceQuota& quota) {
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

void write_policies(const Snapshot& snapshot, List& list) {
  for (const Namespace& ns : snapshot.namespaces) {
    Json json = new_object("v1", "Namespace", ns.name.text());
    put_labels(json, ns.labels);
    list.add(json);
  }
  for (const PriorityClass& each : snapshot.priority_classes) list.add(priority_class_json(each));
  for (const RuntimeClass& each : snapshot.runtime_classes) list.add(runtime_class_json(each));
  for (const LimitRange& each : snapshot.limit_ranges) list.add(limit_range_json(each));
  for (const ResourceQuota& each : snapshot.quotas) list.add(quota_json(each));
  for (const DisruptionBudget& each : snapshot.disruption_budgets) list.add(budget_json(each));
}

}  // namespace sim::detail::recording
