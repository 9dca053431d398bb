#include "sim/detail/cloud/auto_mode.hpp"

#include "io/kinds/writers.hpp"

namespace sim::detail {

namespace {

Json editable_spec(const PodSpec& spec) {
  Json json = editable_placement(spec);
  put(json, "priorityClassName", spec.priority_class);
  return json;
}

}  // namespace

Json editable_part(const NodePool& pool) {
  Json requirements = expressions_json(pool.requirements);
  for (Json& each : requirements) {
    const auto* least = find_if(pool.min_values, [&](const auto& entry) { return each["key"] == entry.first.text(); });
    if (least != nullptr) each["minValues"] = least->second;
  }
  Json limits = Json::object();
  for (const auto& [name, amount] : pool.limits) limits[name.str()] = format_amount(name, amount);
  const Json labels = label_map(pool.labels);
  Json node{{"requirements", requirements}};
  put(node, "taints", taints_json(pool.taints));
  put(node, "startupTaints", taints_json(pool.startup_taints));
  if (!pool.is_provisioner)
    return {{"spec", {{"template", {{"metadata", {{"labels", labels}}}, {"spec", node}}}, {"limits", limits}}}};
  Json spec{{"labels", labels}};
  spec.update(node);
  spec["limits"]["resources"] = limits;
  return {{"spec", spec}};
}

Json editable_part(const NodeClass& node_class) {
  if (node_class.is_auto()) {
    const std::int64_t bytes =
        node_class.block_devices.empty() ? auto_mode::default_disk : node_class.block_devices.front().bytes.value_or(0);
    return {{"spec", {{"ephemeralStorage", {{"size", format_bytes(bytes)}}}}}};
  }
  Json devices = Json::array();
  for (const BlockDevice& device : node_class.block_devices) {
    // A device that a fix adds gets the settings of Karpenter's default block device.
    Json& json =
        devices.emplace_back(device.written.empty() ? Json{{"deviceName", device.name},
                                                           {"ebs", {{"volumeType", "gp3"}, {"encrypted", true}}}}
                                                    : parse_json(device.written));
    if (device.bytes && *device.bytes % gibibyte == 0)
      json["ebs"]["volumeSize"] = fmt::format("{}Gi", *device.bytes / gibibyte);
    if (!device.root) json.erase("rootVolume");
  }
  Json spec{{"blockDeviceMappings", std::move(devices)}, {"kubelet", kubelet_json(node_class.kubelet)}};
  if (node_class.instance_store_raid0) spec["instanceStorePolicy"] = "RAID0";
  return {{"spec", std::move(spec)}};
}

Json manifest_of(const NodePool& pool) {
  Json json = new_object("karpenter.sh/v1", "NodePool", pool.name.text());
  json.update(editable_part(pool));
  Json& node = json["spec"]["template"];
  if (pool.labels.empty()) node.erase("metadata");
  node["spec"]["nodeClassRef"] =
      pool.is_auto() ? Json{{"group", "eks.amazonaws.com"}, {"kind", "NodeClass"}, {"name", pool.auto_class.text()}}
                     : Json{{"group", "karpenter.k8s.aws"}, {"kind", "EC2NodeClass"}, {"name", pool.node_class.text()}};
  return json;
}

Json manifest_of(const NodeClass& node_class) {
  const AmiFamily family = node_class.family == AmiFamily::Custom ? AmiFamily::Al2023 : node_class.family;
  Json json = new_object("karpenter.k8s.aws/v1", "EC2NodeClass", node_class.name.text());
  const std::string latest = lower_case(name_in(ami_family_names, family)) + "@latest";
  json["spec"]["amiSelectorTerms"].push_back({{"alias", node_class.alias.empty() ? latest : node_class.alias}});
  put(json["spec"], "blockDeviceMappings", editable_part(node_class)["spec"]["blockDeviceMappings"]);
  if (node_class.kubelet.max_pods) json["spec"]["kubelet"]["maxPods"] = *node_class.kubelet.max_pods;
  return json;
}

Json editable_part(const Node& node) { return {{"spec", {{"unschedulable", node.cordoned}}}}; }

Json editable_part(const StorageClass& storage_class) {
  Json json{{"volumeBindingMode", storage_class.waits_for_consumer ? "WaitForFirstConsumer" : "Immediate"}};
  for (const Selector& term : storage_class.allowed_topologies) {
    Json list = expressions_json(term);
    for (Json& each : list) each.erase("operator");
    json["allowedTopologies"].push_back({{"matchLabelExpressions", std::move(list)}});
  }
  return json;
}

Json editable_part(const Volume& volume) {
  const auto terms = map_to_vector(volume.node_affinity, [](const Selector& each) {
    Json term = Json::object();
    put(term, "matchExpressions", expressions_json(each));
    return term;
  });
  return {{"metadata", {{"labels", label_map(volume.labels)}}},
          {"spec", {{"nodeAffinity", {{"required", {{"nodeSelectorTerms", terms}}}}}}}};
}

Json editable_part(const Workload& workload) {
  return {{"spec", {{"replicas", workload.replicas}, {"template", {{"spec", editable_spec(*workload.pod.spec)}}}}}};
}

Json editable_part(const Pod& pod) {
  Json spec = editable_spec(*pod.spec);
  spec["priority"] = pod.spec->priority;
  return {{"spec", std::move(spec)}};
}

}  // namespace sim::detail
