#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

std::string threshold_text(const Threshold& threshold) {
  return threshold.percent ? fmt::format("{}%", *threshold.percent) : format_bytes(threshold.bytes);
}

Json terms_json(const std::vector<AwsSelectorTerm>& terms) {
  return map_to_vector(terms, [](const AwsSelectorTerm& term) {
    Json json = Json::object();
    put(json, "id", term.id);
    put(json, "tags", label_map(term.tags));
    return json;
  });
}

Json class_spec(const NodeClass& node_class) {
  Json spec = Json::object();
  if (node_class.uses_alias) {
    spec["amiSelectorTerms"] = manifest_of(node_class)["spec"]["amiSelectorTerms"];
  } else {
    for (const NodeClass::Image& image : node_class.images)
      spec["amiSelectorTerms"].push_back({{"id", image.id.text()}});
  }
  put(spec, "kubelet", kubelet_json(node_class.kubelet));
  put(spec, "subnetSelectorTerms", terms_json(node_class.subnet_terms));
  put(spec, "capacityReservationSelectorTerms", terms_json(node_class.reservation_terms));
  return spec;
}

Json node_template_spec(const NodeClass& node_class) {
  Json subnets = Json::object();
  std::vector<Symbol> ids;
  for (const AwsSelectorTerm& term : node_class.subnet_terms) {
    if (!term.id.empty()) ids.push_back(term.id);
    subnets.update(label_map(term.tags));
  }
  put(subnets, "aws-ids", fmt::format("{}", fmt::join(ids, ",")));
  Json spec{{"subnetSelector", std::move(subnets)}};
  if (!node_class.uses_alias) spec["amiSelector"] = Json::object();
  return spec;
}

Json class_status(const NodeClass& node_class) {
  Json status;
  for (const NodeClass::Subnet& each : node_class.subnets) {
    Json subnet{{"id", each.id.text()}, {"zone", each.zone.text()}};
    put(subnet, "zoneID", each.zone_id);
    status["subnets"].push_back(std::move(subnet));
  }
  for (const NodeClass::Image& image : node_class.images)
    status["amis"].push_back({{"id", image.id.text()}, {"requirements", expressions_json(image.requirements)}});
  for (const Symbol id : node_class.reservations) status["capacityReservations"].push_back({{"id", id.text()}});
  return status;
}

Json node_class_json(const NodeClass& node_class) {
  const bool old = node_class.is_template;
  Json json = new_object(old ? "karpenter.k8s.aws/v1alpha1" : "karpenter.k8s.aws/v1",
                         old ? "AWSNodeTemplate" : "EC2NodeClass", node_class.name.text());
  Json& spec = json["spec"] = old ? node_template_spec(node_class) : class_spec(node_class);
  spec["amiFamily"] = name_in(ami_family_names, node_class.family);
  put(spec, "blockDeviceMappings", editable_part(node_class)["spec"]["blockDeviceMappings"]);
  if (node_class.instance_store_raid0) spec["instanceStorePolicy"] = "RAID0";
  put(json, "status", class_status(node_class));
  if (node_class.not_ready) add_condition(json, "Ready", false)["message"] = *node_class.not_ready;
  put_run_state(json, "recorded", true);
  put_run_state(json, "edited", node_class.edited);
  put_run_state(json, "editedField", node_class.edited_field.value_or(""));
  return json;
}

}  // namespace

Json kubelet_json(const KubeletSettings& kubelet) {
  Json json = Json::object();
  put(json, "maxPods", kubelet.max_pods);
  put(json, "podsPerCore", kubelet.pods_per_core);
  put(json, "kubeReserved", amounts_json(kubelet.kube_reserved));
  put(json, "systemReserved", amounts_json(kubelet.system_reserved));
  if (kubelet.memory_eviction) json["evictionHard"]["memory.available"] = threshold_text(*kubelet.memory_eviction);
  if (kubelet.disk_eviction) json["evictionHard"]["nodefs.available"] = threshold_text(*kubelet.disk_eviction);
  return json;
}

void write_node_classes(const Snapshot& snapshot, List& list) {
  // AWSNodeTemplates come after EC2NodeClasses.
  for (const bool old : {false, true}) {
    for (const NodeClass& each : snapshot.node_classes) {
      if (each.is_template == old) list.add(node_class_json(each));
    }
  }
}

}  // namespace sim::detail::recording
