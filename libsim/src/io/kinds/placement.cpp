// Selectors, and the fields of a pod that say where it may run.

#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

constexpr std::string_view if_required = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view if_preferred = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view required_or_preferred =
    "requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution";

NodeTerm read_node_term(Decoder& in, const Field& term, std::int32_t weight) {
  term.expect_only("matchExpressions matchFields");
  NodeTerm result{.labels = in.expressions(term["matchExpressions"]), .weight = weight};
  for (const Field& field : term["matchFields"].items()) {
    if (field["key"].required().text() != "metadata.name")
      field["key"].reject("cannot be matched; only metadata.name can");
    result.name = result.name.value_or(Requirement{}) & in.requirement(field);
  }
  return result;
}

AffinityTerm read_affinity_term(Decoder& in, const Field& term, bool anti, std::int32_t weight) {
  term.expect_only("labelSelector topologyKey namespaces namespaceSelector matchLabelKeys mismatchLabelKeys");
  return {anti,
          weight,
          in.label_key(term["topologyKey"].required().text()),
          in.label_selector(term["labelSelector"]),
          in.symbols(term["namespaces"]),
          in.label_selector(term["namespaceSelector"]),
          in.symbols(term["matchLabelKeys"]),
          in.symbols(term["mismatchLabelKeys"])};
}

std::int32_t term_weight(const Field& term) { return term["weight"].required().int32(1, 1, 100); }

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

void read_node_affinity(Decoder& in, const Field& affinity, std::vector<NodeTerm>& required,
                        std::vector<NodeTerm>& preferred) {
  affinity.expect_only(required_or_preferred);
  if (affinity[if_required]) {
    const Field terms = affinity[if_required]["nodeSelectorTerms"].required();
    for (const Field& term : terms.items()) required.push_back(read_node_term(in, term, 0));
    if (required.empty()) terms.reject("is empty; give at least one term");
  }
  for (const Field& term : affinity[if_preferred].items())
    preferred.push_back(read_node_term(in, term["preference"].required(), term_weight(term)));
}

void read_affinity(Decoder& in, const Field& affinity, PodSpec& spec) {
  affinity.expect_only("nodeAffinity podAffinity podAntiAffinity");
  read_node_affinity(in, affinity["nodeAffinity"], spec.required_nodes, spec.preferred_nodes);
  for (const bool anti : {false, true}) {
    const Field pods = affinity[anti ? "podAntiAffinity" : "podAffinity"];
    pods.expect_only(required_or_preferred);
    for (const Field& term : pods[if_required].items()) spec.affinity.push_back(read_affinity_term(in, term, anti, 0));
    for (const Field& term : pods[if_preferred].items())
      spec.affinity.push_back(read_affinity_term(in, term["podAffinityTerm"].required(), anti, term_weight(term)));
  }
}

SpreadConstraint read_spread(Decoder& in, const Field& field) {
  field.expect_only(
      "maxSkew topologyKey whenUnsatisfiable labelSelector minDomains nodeAffinityPolicy nodeTaintsPolicy "
      "matchLabelKeys");
  return {.topology_key = in.label_key(field["topologyKey"].required().text()),
          .max_skew = field["maxSkew"].required().int32(1, 1),
          .min_domains = field["minDomains"].int32(1, 1),
          .required = !field["whenUnsatisfiable"].chooses("ScheduleAnyway", "DoNotSchedule"),
          .honor_node_affinity = !field["nodeAffinityPolicy"].chooses("Ignore", "Honor"),
          .honor_node_taints = field["nodeTaintsPolicy"].chooses("Honor", "Ignore"),
          .selector = in.label_selector(field["labelSelector"]),
          .match_label_keys = in.symbols(field["matchLabelKeys"])};
}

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
    json["affinity"]["nodeAffinity"][if_required]["nodeSelectorTerms"] = map_to_vector(spec.required_nodes, node_term);
  for (const AffinityTerm& term : spec.affinity)
    json["affinity"][term.anti ? "podAntiAffinity" : "podAffinity"][term.required() ? if_required : if_preferred]
        .push_back(affinity_term(term));
  put(json, "topologySpreadConstraints", map_to_vector(spec.spread, spread_constraint));
  put(json, "tolerations", map_to_vector(spec.tolerations, toleration));
  if (spec.gated) json["schedulingGates"] = Json::array();
  return json;
}

Json placement_json(const PodSpec& spec) {
  Json all = editable_placement(spec);
  for (const NodeTerm& term : spec.preferred_nodes) {
    all["affinity"]["nodeAffinity"][if_preferred].push_back({{"weight", term.weight}, {"preference", node_term(term)}});
  }
  Json affinity;
  for (const auto& [key, value] : all["affinity"].items()) put(affinity, key, std::move(value));
  all["affinity"] = std::move(affinity);
  Json json = Json::object();
  for (const auto& [key, value] : all.items()) put(json, key, std::move(value));
  return json;
}

}  // namespace sim::detail
