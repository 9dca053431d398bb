#include <algorithm>
#include <array>

#include "sim/model/plan.hpp"

#include "io/kinds/fingerprints.hpp"
#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"
#include "io/placeholders.hpp"

namespace sim::detail {
namespace {

std::optional<Threshold> read_threshold(const Field& field) {
  if (!field) return std::nullopt;
  if (!field.text().ends_with('%')) return Threshold{.bytes = field.quantity(0, std::int64_t{1} << 50)};
  constexpr std::int64_t millionths = 1'000'000;
  const auto percent = parse_quantity(trim(field.text(), "%"), 6);
  if (!percent || *percent > 100 * millionths) field.reject(R"(is not a percentage; write it like "5%")");
  return Threshold{.percent = static_cast<double>(*percent) / millionths};
}

/// From Karpenter 1.15, some of the kubelet's settings may be CEL expressions over these variables.
bool is_left_out_as_expression(Decoder& in, const Field& field) {
  constexpr std::array variables{"vcpus", "memory_mib", "default_enis", "ips_per_eni", "max_pods", "instance_type"};
  const auto is_used = [&](const char* name) { return field.text().find(name) != std::string_view::npos; };
  if (!field.is_text() || find_placeholder(field.text()) || std::ranges::none_of(variables, is_used)) return false;
  in.warn(
      fmt::format("Karpenter {} has no CEL expressions for the kubelet's maxPods, kubeReserved and systemReserved, so "
                  "those are left out and their defaults count",
                  modelled_karpenter),
      Effect::Likely);
  return true;
}

ResourceList read_reservations(Decoder& in, const Field& map) {
  ResourceList amounts;
  for (const auto& [name, amount] : map.members()) {
    if (amount && !is_left_out_as_expression(in, amount))
      amounts[in.symbol(name)] = amount.quantity(name == "cpu" ? 3 : 0, std::int64_t{1} << 50);
  }
  return amounts;
}

/// Reads the fields that an EC2NodeClass and an AWSNodeTemplate have in common.
void read_disks_and_user_data(Decoder& in, const Field& spec, NodeClass& node_class) {
  for (const Field& device : spec["blockDeviceMappings"].items()) {
    const Field size = device["ebs"]["volumeSize"];
    node_class.block_devices.push_back(
        {device["deviceName"].str(), size ? std::optional(size.quantity(0, std::int64_t{1} << 50)) : std::nullopt,
         device["rootVolume"].flag(), device.json(),
         read_ebs_settings(device["ebs"]["volumeType"], device["ebs"]["iops"], device["ebs"]["throughput"])});
  }
  node_class.instance_store_raid0 = spec["instanceStorePolicy"].chooses("RAID0", "");
  read_class_user_data(in, spec["userData"], node_class);
}

std::string threshold_text(const Threshold& threshold) {
  return threshold.percent ? fmt::format("{}%", *threshold.percent) : format_bytes(threshold.bytes);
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
  put(spec, "subnetSelectorTerms", selector_terms_json(node_class.subnet_terms));
  put(spec, "capacityReservationSelectorTerms", selector_terms_json(node_class.reservation_terms));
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
  for (const NodeClass::Image& image : node_class.images) {
    status["amis"].push_back({{"id", image.id.text()}, {"requirements", expressions_json(image.requirements)}});
    put(status["amis"].back(), "name", image.name);
  }
  for (const Symbol id : node_class.security_groups) status["securityGroups"].push_back({{"id", id.text()}});
  for (const Symbol id : node_class.reservations) status["capacityReservations"].push_back({{"id", id.text()}});
  return status;
}

Json ec2_class_json(const NodeClass& node_class) {
  const bool old = node_class.is_template;
  Json json = new_object(old ? "karpenter.k8s.aws/v1alpha1" : "karpenter.k8s.aws/v1",
                         old ? "AWSNodeTemplate" : "EC2NodeClass", node_class.name.text());
  Json& spec = json["spec"] = old ? node_template_spec(node_class) : class_spec(node_class);
  spec["amiFamily"] = name_in(ami_family_names, node_class.family);
  put(spec, "blockDeviceMappings", editable_part(node_class)["spec"]["blockDeviceMappings"]);
  if (node_class.instance_store_raid0) spec["instanceStorePolicy"] = "RAID0";
  return json;
}

Json node_class_json(const NodeClass& node_class) {
  Json json = node_class.is_auto() ? auto_class_json(node_class) : ec2_class_json(node_class);
  if (node_class.fingerprints) annotate(json, fingerprint_annotation, fingerprints_text(*node_class.fingerprints));
  put(json, "status", class_status(node_class));
  if (node_class.boot_kubelet) put_run_state(json, "bootKubelet", kubelet_json(*node_class.boot_kubelet));
  if (node_class.not_ready) add_condition(json, "Ready", false)["message"] = *node_class.not_ready;
  put_run_state(json, "recorded", true);
  put_run_state(json, "edited", node_class.edited);
  put_run_state(json, "editedField", node_class.edited_field.value_or(""));
  put_run_state(json, "editedImages", node_class.edited_images);
  put_run_state(json, "leftZones", texts(node_class.left_zones));
  return json;
}

}  // namespace

std::vector<AwsSelectorTerm> read_selector_terms(Decoder& in, const Field& terms) {
  return map_to_vector(terms.items(), [&](const Field& term) {
    AwsSelectorTerm read{in.symbol(term["id"]), in.labels(term["tags"])};
    if (const Field criteria = term["instanceMatchCriteria"])
      read.tags[in.symbol(match_criteria_tag)] = in.symbol(criteria);
    if (const Field owner = term["ownerID"]) read.tags[in.symbol(owner_tag)] = in.symbol(owner);
    return read;
  });
}

void read_class_status(Decoder& in, const Field& root, NodeClass& node_class) {
  const Field status = root["status"];
  for (const Field& subnet : status["subnets"].items()) {
    node_class.subnets.push_back(
        {in.symbol(subnet["id"]), in.symbol(subnet["zone"].required()), in.symbol(subnet["zoneID"])});
  }
  for (const Field& image : status["amis"].items())
    node_class.images.push_back({in.symbol(image["id"]), in.expressions(image["requirements"]), image["name"].str()});
  const Field groups = status["securityGroups"] ? status["securityGroups"] : root["spec"]["securityGroupSelectorTerms"];
  node_class.security_groups = map_to_vector(groups.items(), [&](const Field& each) { return in.symbol(each["id"]); });
  if (contains(node_class.security_groups, Symbol{})) node_class.security_groups.clear();
  for (const Field& reservation : status["capacityReservations"].items()) {
    if (reservation["state"].text() != "expiring") node_class.reservations.push_back(in.symbol(reservation["id"]));
  }
  node_class.not_ready = why_not_ready(root);

  const std::optional<Field> original = in.original();
  node_class.fingerprints = fingerprints_of(root, original);
  if (original) note_class_edits(in, *original, root, node_class);
  const Field run_state = status["provsim"];
  if (!node_class.edited_field) node_class.edited_field = run_state["editedField"].optional_str();
  node_class.edited |= run_state["edited"].flag();
  if (const Field booted = run_state["bootKubelet"]; booted && !in.original())
    node_class.boot_kubelet = read_kubelet(in, booted);
  node_class.edited_images |= run_state["editedImages"].flag();
  append(node_class.left_zones, in.symbols(run_state["leftZones"]));
}

Json selector_terms_json(const std::vector<AwsSelectorTerm>& terms) {
  return map_to_vector(terms, [](const AwsSelectorTerm& term) {
    Json json = Json::object();
    put(json, "id", term.id);
    put(json, "tags", label_map(term.tags));
    return json;
  });
}

AmiFamily read_ami_family(const Field& field, std::string_view name) {
  for (std::size_t i = 0; i < ami_family_names.size(); ++i) {
    if (lower_case(name) == lower_case(ami_family_names[i])) return static_cast<AmiFamily>(i);
  }
  if (lower_case(name) == "ubuntu") return AmiFamily::Custom;
  field.reject(
      "is not an AMI family; write AL2023, AL2, Bottlerocket, Windows2019, Windows2022, Windows2025 or Custom");
}

KubeletSettings read_kubelet(Decoder& in, const Field& kubelet) {
  kubelet.expect_only(
      "maxPods podsPerCore kubeReserved systemReserved evictionHard evictionSoft evictionSoftGracePeriod "
      "evictionMaxPodGracePeriod clusterDNS cpuCFSQuota imageGCHighThresholdPercent imageGCLowThresholdPercent "
      "containerRuntime");
  const Field max_pods = kubelet["maxPods"];
  return {is_left_out_as_expression(in, max_pods) ? std::nullopt : max_pods.integer(),
          kubelet["podsPerCore"].integer(),
          read_reservations(in, kubelet["kubeReserved"]),
          read_reservations(in, kubelet["systemReserved"]),
          read_threshold(kubelet["evictionHard"]["memory.available"]),
          read_threshold(kubelet["evictionHard"]["nodefs.available"])};
}

std::optional<std::string> why_not_ready(const Field& root) {
  const Field ready = find_condition(root, "Ready");
  if (!ready || ready["status"].text() == "True") return std::nullopt;
  const std::string_view summary = ready["message"].text();
  std::string text(summary.empty() ? ready["reason"].text("no reason is given") : summary);
  // The summary only names the conditions that failed.
  for (const Field& each : root["status"]["conditions"].items()) {
    const std::string_view detail = each["message"].text();
    if (each["status"].text() == "False" && text.find(detail) == std::string::npos)
      text += fmt::format(" ({})", detail);
  }
  return text;
}

void read_node_class(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only(
      "amiFamily amiSelectorTerms subnetSelectorTerms securityGroupSelectorTerms capacityReservationSelectorTerms "
      "kubelet blockDeviceMappings instanceStorePolicy userData role instanceProfile tags metadataOptions "
      "detailedMonitoring context associatePublicIPAddress ipPrefixCount networkInterfaces placementGroupSelector "
      "cpuOptions connectionTracking");
  for (const char* field : {"networkInterfaces", "placementGroupSelector", "cpuOptions", "connectionTracking"}) {
    spec[field].warn_unmodelled("every instance type is taken to support it, at its usual size");
  }
  NodeClass node_class{.name = in.name(),
                       .family = AmiFamily::Custom,
                       .kubelet = read_kubelet(in, spec["kubelet"]),
                       .subnet_terms = read_selector_terms(in, spec["subnetSelectorTerms"]),
                       .reservation_terms = read_selector_terms(in, spec["capacityReservationSelectorTerms"])};
  for (const Field& term : spec["amiSelectorTerms"].items()) {
    const std::string_view alias = term["alias"].text();
    node_class.uses_alias = !alias.empty();
    node_class.alias = alias;
    if (node_class.uses_alias) node_class.family = read_ami_family(term["alias"], alias.substr(0, alias.find('@')));
  }
  // A recording spells out the family of its alias, and that must not outlast an edit of the alias.
  const bool follows_alias = node_class.uses_alias && root["status"]["provsim"]["recorded"].flag();
  if (const Field family = spec["amiFamily"]; family && (!follows_alias || family.text() == "Custom"))
    node_class.family = read_ami_family(family, family.text());
  read_disks_and_user_data(in, spec, node_class);
  read_class_status(in, root, node_class);
  in.snapshot.node_classes.push_back(std::move(node_class));
}

NodeClass read_template_spec(Decoder& in, Symbol name, const Field& spec) {
  NodeClass node_class{.name = name,
                       .family = read_ami_family(spec["amiFamily"], spec["amiFamily"].text("AL2")),
                       .uses_alias = !spec["amiSelector"]};
  AwsSelectorTerm by_tags;
  for (const auto& [key, value] : spec["subnetSelector"].members()) {
    if (key != "aws-ids" && key != "aws::ids") {
      by_tags.tags[in.symbol(key)] = in.symbol(value);
      continue;
    }
    for (const std::string_view id : split(value.text(), ","))
      node_class.subnet_terms.push_back({in.symbol(trim(id)), {}});
  }
  node_class.subnet_terms.push_back(std::move(by_tags));
  spec["launchTemplate"].warn_unmodelled("its disks and user data are not known");
  read_disks_and_user_data(in, spec, node_class);
  return node_class;
}

void read_node_template(Decoder& in, const Field& root) {
  NodeClass node_class = read_template_spec(in, in.name(), root["spec"].required());
  node_class.is_template = true;
  read_class_status(in, root, node_class);
  in.snapshot.node_classes.push_back(std::move(node_class));
}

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

}  // namespace sim::detail
