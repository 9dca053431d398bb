#include "io/write/manifest.hpp"

#include "sim/base/text.hpp"

namespace sim::detail {
namespace {

constexpr const char* required_terms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* preferred_terms = "preferredDuringSchedulingIgnoredDuringExecution";

void put_if_any(Json& object, const char* key, Json value) {
  if (!value.empty()) object[key] = std::move(value);
}

Json sorted_texts(std::vector<Symbol> symbols) {
  std::ranges::sort(symbols, ByText{});
  return map_to_vector(symbols, &Symbol::str);
}

Json labels_json(const Labels& labels) {
  std::map<std::string, std::string> sorted;
  for (const auto& [key, value] : labels) sorted[key.str()] = value.str();
  return sorted;
}

/// The expressions that together are the requirement.
void add_expressions(Json& list, std::string_view key, const Requirement& requirement) {
  const auto add = [&](const char* operation, Json values = {}) {
    list.push_back({{"key", key}, {"operator", operation}});
    put_if_any(list.back(), "values", std::move(values));
  };
  const bool listed = !requirement.values().empty();
  if (listed) add(requirement.is_complement() ? "NotIn" : "In", sorted_texts(requirement.values()));
  if (requirement.low() != Requirement().low()) add("Gt", {std::to_string(requirement.low() - 1)});
  if (requirement.high() != Requirement().high()) add("Lt", {std::to_string(requirement.high() + 1)});
  if (!requirement.is_complement() && !listed) add("DoesNotExist");
  if (!requirement.allows_absence() && !requirement.is_bounded() && (requirement.is_complement() || !listed))
    add("Exists");
}

Json expressions(const Selector& selector) {
  std::map<Symbol, Requirement, ByText> sorted(selector.begin(), selector.end());
  Json list = Json::array();
  for (const auto& [key, requirement] : sorted) add_expressions(list, key.text(), requirement);
  return list;
}

Json label_selector(Selector selector) {
  Labels plain;
  for (const auto& [key, requirement] : selector) {
    if (const Symbol* value = requirement.only_value()) plain[key] = *value;
  }
  for (const auto& entry : plain) selector.erase(entry.first);
  Json json = Json::object();
  put_if_any(json, "matchLabels", labels_json(plain));
  put_if_any(json, "matchExpressions", expressions(selector));
  return json;
}

Json node_term(const NodeTerm& term) {
  Json json = Json::object();
  put_if_any(json, "matchExpressions", expressions(term.labels));
  if (term.name) add_expressions(json["matchFields"], "metadata.name", *term.name);
  return json;
}

Json affinity_term(const AffinityTerm& term) {
  Json json{{"topologyKey", term.topology_key.text()}};
  if (term.selector) json["labelSelector"] = label_selector(*term.selector);
  if (term.namespace_selector) json["namespaceSelector"] = label_selector(*term.namespace_selector);
  put_if_any(json, "namespaces", sorted_texts(term.namespaces));
  put_if_any(json, "matchLabelKeys", sorted_texts(term.match_label_keys));
  put_if_any(json, "mismatchLabelKeys", sorted_texts(term.mismatch_label_keys));
  return term.required() ? json : Json{{"weight", term.weight}, {"podAffinityTerm", std::move(json)}};
}

Json spread_constraint(const SpreadConstraint& rule) {
  Json json{{"maxSkew", rule.max_skew},
            {"topologyKey", rule.topology_key.text()},
            {"whenUnsatisfiable", rule.required ? "DoNotSchedule" : "ScheduleAnyway"}};
  if (rule.selector) json["labelSelector"] = label_selector(*rule.selector);
  if (rule.min_domains > 1) json["minDomains"] = rule.min_domains;
  if (!rule.honor_node_affinity) json["nodeAffinityPolicy"] = "Ignore";
  if (rule.honor_node_taints) json["nodeTaintsPolicy"] = "Honor";
  put_if_any(json, "matchLabelKeys", sorted_texts(rule.match_label_keys));
  return json;
}

Json toleration(const Toleration& each) {
  Json json{{"operator", each.any_value ? "Exists" : "Equal"}};
  if (!each.key.empty()) json["key"] = each.key.text();
  if (!each.value.empty()) json["value"] = each.value.text();
  if (each.effect != TaintEffect::Any) json["effect"] = to_string(each.effect);
  if (each.seconds) json["tolerationSeconds"] = *each.seconds;
  return json;
}

/// The maps are there even when empty, so that a difference never removes one that has other members.
Json pod_spec(const PodSpec& spec) {
  const Json none = Json::object();
  Json json{{"nodeSelector", labels_json(spec.node_selector)},
            {"affinity", {{"nodeAffinity", none}, {"podAffinity", none}, {"podAntiAffinity", none}}}};
  if (!spec.required_nodes.empty())
    json["affinity"]["nodeAffinity"][required_terms]["nodeSelectorTerms"] =
        map_to_vector(spec.required_nodes, node_term);
  for (const AffinityTerm& term : spec.affinity)
    json["affinity"][term.anti ? "podAntiAffinity" : "podAffinity"][term.required() ? required_terms : preferred_terms]
        .push_back(affinity_term(term));
  put_if_any(json, "topologySpreadConstraints", map_to_vector(spec.spread, spread_constraint));
  put_if_any(json, "tolerations", map_to_vector(spec.tolerations, toleration));
  if (spec.gated) json["schedulingGates"] = Json::array();
  return json;
}

}  // namespace

Json editable_part(const NodePool& pool) {
  Json requirements = expressions(pool.requirements);
  for (Json& each : requirements) {
    const auto* least = find_if(pool.min_values, [&](const auto& entry) { return each["key"] == entry.first.text(); });
    if (least != nullptr) each["minValues"] = least->second;
  }
  Json limits = Json::object();
  for (const auto& [name, amount] : pool.limits) limits[name.str()] = format_amount(name, amount);
  const Json labels = labels_json(pool.labels);
  if (pool.is_provisioner)
    return {{"spec", {{"labels", labels}, {"requirements", requirements}, {"limits", {{"resources", limits}}}}}};
  return {{"spec",
           {{"template", {{"metadata", {{"labels", labels}}}, {"spec", {{"requirements", requirements}}}}},
            {"limits", limits}}}};
}

Json editable_part(const NodeClass& node_class) {
  Json devices = Json::array();
  for (const BlockDevice& device : node_class.block_devices) {
    // A new one gets what Karpenter gives the disks that it maps itself.
    Json& json =
        devices.emplace_back(device.written.empty() ? Json{{"deviceName", device.name},
                                                           {"ebs", {{"volumeType", "gp3"}, {"encrypted", true}}}}
                                                    : Json::parse(device.written));
    if (device.bytes && *device.bytes % gibibyte == 0)
      json["ebs"]["volumeSize"] = fmt::format("{}Gi", *device.bytes / gibibyte);
  }
  return {{"spec", {{"blockDeviceMappings", std::move(devices)}}}};
}

Json manifest_of(const NodePool& pool) {
  Json json{{"apiVersion", "karpenter.sh/v1"}, {"kind", "NodePool"}, {"metadata", {{"name", pool.name.text()}}}};
  json.update(editable_part(pool));
  Json& node = json["spec"]["template"];
  if (pool.labels.empty()) node.erase("metadata");
  node["spec"]["nodeClassRef"] = {
      {"group", "karpenter.k8s.aws"}, {"kind", "EC2NodeClass"}, {"name", pool.node_class.text()}};
  put_if_any(node["spec"], "taints", map_to_vector(pool.taints, [](const Taint& each) {
               return Json{{"key", each.key.text()}, {"value", each.value.text()}, {"effect", to_string(each.effect)}};
             }));
  return json;
}

Json manifest_of(const NodeClass& node_class) {
  constexpr std::array aliases{"al2023", "al2", "bottlerocket", "windows2019", "windows2022", "windows2025", "al2023"};
  Json json{{"apiVersion", "karpenter.k8s.aws/v1"},
            {"kind", "EC2NodeClass"},
            {"metadata", {{"name", node_class.name.text()}}}};
  json["spec"]["amiSelectorTerms"].push_back(
      {{"alias", fmt::format("{}@latest", aliases.at(static_cast<std::size_t>(node_class.family)))}});
  put_if_any(json["spec"], "blockDeviceMappings", editable_part(node_class)["spec"]["blockDeviceMappings"]);
  if (node_class.kubelet.max_pods) json["spec"]["kubelet"]["maxPods"] = *node_class.kubelet.max_pods;
  return json;
}

Json editable_part(const Node& node) { return {{"spec", {{"unschedulable", node.cordoned}}}}; }

Json editable_part(const StorageClass& storage_class) {
  Json json{{"volumeBindingMode", storage_class.waits_for_consumer ? "WaitForFirstConsumer" : "Immediate"}};
  for (const Selector& term : storage_class.allowed_topologies) {
    Json list = expressions(term);
    for (Json& each : list) each.erase("operator");
    json["allowedTopologies"].push_back({{"matchLabelExpressions", std::move(list)}});
  }
  return json;
}

Json editable_part(const Volume& volume) {
  const auto terms =
      map_to_vector(volume.node_affinity, [](const Selector& each) { return node_term({.labels = each}); });
  return {{"metadata", {{"labels", labels_json(volume.labels)}}},
          {"spec", {{"nodeAffinity", {{"required", {{"nodeSelectorTerms", terms}}}}}}}};
}

Json editable_part(const Workload& workload) {
  return {{"spec", {{"replicas", workload.replicas}, {"template", {{"spec", pod_spec(*workload.pod.spec)}}}}}};
}

Json editable_part(const Pod& pod) { return {{"spec", pod_spec(*pod.spec)}}; }

}  // namespace sim::detail
