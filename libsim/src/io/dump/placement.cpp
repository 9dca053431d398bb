// Selectors, and the fields of a pod that say where it may run.

#include "io/dump/notation.hpp"

namespace sim::detail::recording {
namespace {

constexpr const char* required_terms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* preferred_terms = "preferredDuringSchedulingIgnoredDuringExecution";

Json sorted_texts(std::vector<Symbol> symbols) {
  std::ranges::sort(symbols, ByText{});
  return map_to_vector(symbols, &Symbol::str);
}

/// The expressions that together are the requirement.
void add_expressions(Json& list, std::string_view key, const Requirement& requirement) {
  const auto add = [&](const char* operation, Json values = {}) {
    list.push_back({{"key", key}, {"operator", operation}});
    put(list.back(), "values", std::move(values));
  };
  const bool listed = !requirement.values().empty();
  if (listed) add(requirement.is_complement() ? "NotIn" : "In", sorted_texts(requirement.values()));
  if (requirement.low() != Requirement().low()) add("Gt", {std::to_string(requirement.low() - 1)});
  if (requirement.high() != Requirement().high()) add("Lt", {std::to_string(requirement.high() + 1)});
  if (!requirement.is_complement() && !listed) add("DoesNotExist");
  if (!requirement.allows_absence() && !requirement.is_bounded() && (requirement.is_complement() || !listed))
    add("Exists");
}

Json node_term(const NodeTerm& term) {
  Json json = Json::object();
  put(json, "matchExpressions", expressions_json(term.labels));
  if (term.name) add_expressions(json["matchFields"], "metadata.name", *term.name);
  return json;
}

Json affinity_term(const AffinityTerm& term) {
  Json json{{"topologyKey", term.topology_key.text()}};
  if (term.selector) json["labelSelector"] = selector_json(*term.selector);
  if (term.namespace_selector) json["namespaceSelector"] = selector_json(*term.namespace_selector);
  put(json, "namespaces", sorted_texts(term.namespaces));
  put(json, "matchLabelKeys", sorted_texts(term.match_label_keys));
  put(json, "mismatchLabelKeys", sorted_texts(term.mismatch_label_keys));
  return term.required() ? json : Json{{"weight", term.weight}, {"podAffinityTerm", std::move(json)}};
}

Json spread_constraint(const SpreadConstraint& rule) {
  Json json{{"maxSkew", rule.max_skew},
            {"topologyKey", rule.topology_key.text()},
            {"whenUnsatisfiable", rule.required ? "DoNotSchedule" : "ScheduleAnyway"}};
  if (rule.selector) json["labelSelector"] = selector_json(*rule.selector);
  if (rule.min_domains > 1) json["minDomains"] = rule.min_domains;
  if (!rule.honor_node_affinity) json["nodeAffinityPolicy"] = "Ignore";
  if (rule.honor_node_taints) json["nodeTaintsPolicy"] = "Honor";
  put(json, "matchLabelKeys", sorted_texts(rule.match_label_keys));
  return json;
}

Json toleration(const Toleration& each) {
  Json json{{"operator", each.any_value ? "Exists" : "Equal"}};
  put(json, "key", each.key);
  put(json, "value", each.value);
  put(json, "effect", to_string(each.effect));
  put(json, "tolerationSeconds", each.seconds);
  return json;
}

}  // namespace

Json expressions_json(const Selector& selector) {
  std::map<Symbol, Requirement, ByText> sorted(selector.begin(), selector.end());
  Json list = Json::array();
  for (const auto& [key, requirement] : sorted) add_expressions(list, key.text(), requirement);
  return list;
}

Json selector_json(Selector selector) {
  Labels plain;
  for (const auto& [key, requirement] : selector) {
    if (const Symbol* value = requirement.only_value()) plain[key] = *value;
  }
  for (const auto& entry : plain) selector.erase(entry.first);
  Json json = Json::object();
  put(json, "matchLabels", label_map(plain));
  put(json, "matchExpressions", expressions_json(selector));
  return json;
}

Json editable_placement(const PodSpec& spec) {
  const Json none = Json::object();
  Json json{{"nodeSelector", label_map(spec.node_selector)},
            {"affinity", {{"nodeAffinity", none}, {"podAffinity", none}, {"podAntiAffinity", none}}}};
  if (!spec.required_nodes.empty())
    json["affinity"]["nodeAffinity"][required_terms]["nodeSelectorTerms"] =
        map_to_vector(spec.required_nodes, node_term);
  for (const AffinityTerm& term : spec.affinity)
    json["affinity"][term.anti ? "podAntiAffinity" : "podAffinity"][term.required() ? required_terms : preferred_terms]
        .push_back(affinity_term(term));
  put(json, "topologySpreadConstraints", map_to_vector(spec.spread, spread_constraint));
  put(json, "tolerations", map_to_vector(spec.tolerations, toleration));
  if (spec.gated) json["schedulingGates"] = Json::array();
  return json;
}

Json placement_json(const PodSpec& spec) {
  Json all = editable_placement(spec);
  for (const NodeTerm& term : spec.preferred_nodes) {
    all["affinity"]["nodeAffinity"][preferred_terms].push_back(
        {{"weight", term.weight}, {"preference", node_term(term)}});
  }
  Json affinity;
  for (const auto& [key, value] : all["affinity"].items()) put(affinity, key, std::move(value));
  all["affinity"] = std::move(affinity);
  Json json = Json::object();
  for (const auto& [key, value] : all.items()) put(json, key, std::move(value));
  return json;
}

}  // namespace sim::detail::recording
