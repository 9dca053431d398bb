#include <map>

#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"
#include "io/kinds/writers.hpp"

namespace sim::detail {
namespace {

/// Every release reads every earlier format, as tests/recorded/formats shows.
constexpr std::int32_t recording_format = 1;

Json own_object(std::string_view kind, std::string_view name, Json spec) {
  Json json = new_object("provsim/v1", kind, name);
  json["spec"] = std::move(spec);
  return json;
}

constexpr Names<3> effect_names{"Likely", "Possible", "Unlikely"};

Json karpenter_flags_json(const KarpenterSettings& settings) {
  std::string gates =
      fmt::format("ReservedCapacity={},SpotToSpotConsolidation={}", settings.reserved_capacity, settings.spot_to_spot);
  if (settings.node_overlay) gates += fmt::format(",NodeOverlay={}", *settings.node_overlay);
  if (!settings.static_capacity) gates += ",StaticCapacity=false";
  if (settings.node_repair) gates += ",NodeRepair=true";
  Json json{{"preference-policy", settings.ignore_preferences ? "Ignore" : "Respect"},
            {"min-values-policy", settings.best_effort_min_values ? "BestEffort" : "Strict"},
            {"feature-gates", gates},
            {"vm-memory-overhead-percent", fmt::format("{}", settings.vm_memory_overhead)},
            {"reserved-enis", std::to_string(settings.reserved_enis)}};
  const KarpenterSettings usual;
  if (settings.batch_idle != usual.batch_idle) json["batch-idle-duration"] = duration_text(settings.batch_idle);
  if (settings.batch_max != usual.batch_max) json["batch-max-duration"] = duration_text(settings.batch_max);
  return json;
}

/// Empty if nothing is known of the autoscaler.
Json autoscaler_spec(const Snapshot& snapshot) {
  Json spec;
  put(spec, "present", snapshot.cluster_autoscaler.present);
  const std::vector<std::string> defaults = autoscaler_arguments({});
  for (const std::string& argument : autoscaler_arguments(snapshot.cluster_autoscaler)) {
    if (!contains(defaults, argument)) spec["args"].push_back(argument);
  }
  for (const GroupStatus& each : snapshot.group_statuses) {
    Json status{{"name", each.name},
                {"minSize", each.min_size},
                {"maxSize", each.max_size},
                {"desiredSize", each.desired_size}};
    put(status, "backoff", each.backoff);
    spec["groups"].push_back(std::move(status));
  }
  for (const GroupPatch& each : snapshot.group_patches) {
    Json patch{{"name", each.name}};
    put(patch, "minSize", each.min_size);
    put(patch, "maxSize", each.max_size);
    put(patch, "tags", each.tags);
    put(patch, "instanceTypes", each.instance_types);
    spec["patches"].push_back(std::move(patch));
  }
  return spec;
}

Json priorities_json(const std::multimap<std::int64_t, std::string>& priorities) {
  Json patterns = Json::object();
  for (const auto& [priority, pattern] : priorities) patterns[std::to_string(priority)].push_back(pattern);
  Json json = new_object("v1", "ConfigMap", "cluster-autoscaler-priority-expander");
  json["metadata"]["namespace"] = "kube-system";
  json["data"]["priorities"] = dump(patterns);
  return json;
}

/// A tag may hold a secret, so a recording keeps a value only if a controller reads it.
bool is_read(std::string_view key, const Snapshot& snapshot) {
  constexpr std::array starts{"k8s.io/cluster-autoscaler/", "kubernetes.io/cluster/", "kubernetes.io/role/",
                              "karpenter.sh/discovery", "eks:"};
  const auto selects = [&](const AwsSelectorTerm& term) {
    return std::ranges::any_of(term.tags, [&](const auto& tag) { return tag.first.text() == key; });
  };
  return std::ranges::any_of(starts, [&](const char* start) { return key.starts_with(start); }) ||
         key == match_criteria_tag ||
         std::ranges::any_of(snapshot.cluster_autoscaler.discovery,
                             [&](const Tags& each) { return each.contains(std::string(key)); }) ||
         std::ranges::any_of(snapshot.node_classes, [&](const NodeClass& each) {
           return std::ranges::any_of(each.subnet_terms, selects) ||
                  std::ranges::any_of(each.pod_subnet_terms, selects) ||
                  std::ranges::any_of(each.reservation_terms, selects);
         });
}

Tags without_unread_values(Tags tags, const Snapshot& snapshot) {
  for (auto& [key, value] : tags) {
    if (!is_read(key, snapshot)) value.clear();
  }
  return tags;
}

Json group_spec(const NodeGroup& group, const Snapshot& snapshot) {
  Json spec{{"minSize", group.min_size}, {"maxSize", group.max_size}, {"desiredSize", group.desired_size}};
  put(spec, "scalingGroup", group.scaling_group);
  put(spec, "labelName", group.label_name);
  put(spec, "cluster", group.cluster);
  put(spec, "region", group.region);
  put(spec, "managed", group.managed);
  put(spec, "planned", group.planned);
  put(spec, "autoscaled", group.autoscaled);
  put(spec, "zones", texts(group.zones));
  put(spec, "subnets", texts(group.subnets));
  put(spec, "instanceTypes", texts(group.instance_types));
  spec["onDemandBase"] = group.on_demand_base;
  spec["onDemandPercent"] = group.on_demand_percent;
  put(spec, "launchSuspended", group.launch_suspended);
  put(spec, "takesCheapestType", group.takes_cheapest_type);
  put(spec, "hasImageOfEks", group.has_image_of_eks);
  put(spec, "instances", group.instances);
  put(spec, "tags", without_unread_values(group.tags, snapshot));
  spec["amiFamily"] = name_in(ami_family_names, group.family);
  if (group.disk_bytes) spec["diskSize"] = format_bytes(*group.disk_bytes);
  put(spec, "disk", ebs_json(group.disk));
  put(spec, "maxPods", group.max_pods);
  put(spec, "labels", label_map(group.labels));
  put(spec, "taints", taints_json(group.taints));
  put(spec, "labelsInApi", label_map(group.labels_in_api));
  put(spec, "taintsInApi", taints_json(group.taints_in_api));
  if (const NodeGroup::UpdateConfig& update = group.update; update != NodeGroup::UpdateConfig{}) {
    spec["updateConfig"] = {
        {update.max_unavailable.percent ? "maxUnavailablePercentage" : "maxUnavailable", update.max_unavailable.value},
        {"updateStrategy", update.surges ? "DEFAULT" : "MINIMAL"},
        {"force", update.forces}};
  }
  put(spec, "boots", group.boots);
  put(spec, "editedField", group.edited_field);
  return spec;
}

Json aws_tags_json(const Labels& tags, const Snapshot& snapshot) {
  const Json sorted = label_map(tags);
  Json list = Json::array();
  for (const auto& [key, value] : sorted.items())
    list.push_back({{"Key", key}, {"Value", is_read(key, snapshot) ? value : Json("")}});
  return list;
}

/// The account with the AWS CLI's field names. Empty if nothing is known of it.
Json account_spec(const Snapshot& snapshot) {
  const Account& account = snapshot.account;
  Json spec;
  for (const Subnet& each : account.subnets) {
    spec["Subnets"].push_back({{"SubnetId", each.id.text()},
                               {"AvailabilityZone", each.zone.text()},
                               {"AvailabilityZoneId", each.zone_id.text()},
                               {"AvailableIpAddressCount", each.free_addresses},
                               {"Tags", aws_tags_json(each.tags, snapshot)}});
    put(spec["Subnets"].back(), "VpcId", each.vpc);
  }
  for (const ServiceQuota& each : account.quotas)
    spec["Quotas"].push_back({{"QuotaCode", each.code}, {"Value", each.value}});
  for (const CapacityReservation& each : account.reservations) {
    spec["CapacityReservations"].push_back({{"CapacityReservationId", each.id.text()},
                                            {"InstanceType", each.instance_type.text()},
                                            {"AvailabilityZone", each.zone.text()},
                                            {"ReservationType", each.kind.text()},
                                            {"Interruptible", each.interruptible},
                                            {"AvailableInstanceCount", each.available},
                                            {"Tags", aws_tags_json(each.tags, snapshot)}});
  }
  return spec;
}

}  // namespace

void read_recording(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec["formatVersion"].check_format_version(recording_format);
  spec.expect_only("formatVersion now edited ampleAddresses cni warnings warningEffects notChecked");
  in.has_dump = true;
  for (const Field& each : spec["notChecked"].items())
    in.omissions.push_back({each["object"].str(), each["reason"].str()});
  Snapshot& snapshot = in.snapshot;
  snapshot.now = spec["now"].time().value_or(snapshot.now);
  snapshot.edited |= spec["edited"].flag();
  CniSettings& cni = snapshot.account.cni;
  cni.delegates_prefixes |= spec["ampleAddresses"].flag();  // all that the first release kept of the CNI's settings
  cni.runs |= spec["cni"]["runs"].flag();
  append(cni.custom_subnets, in.symbols(spec["cni"]["eniConfigSubnets"]));
  for (const auto& [name, value] : spec["cni"].members()) {
    if (!value.is_array()) read_cni_setting(name, value, cni);
  }
  const std::vector<Field> effects = spec["warningEffects"].items();
  for (std::size_t i = 0; const Field& warning : spec["warnings"].items()) {
    snapshot.warnings.push_back(warning.str());
    if (i < effects.size())
      snapshot.warning_effects[warning.str()] = static_cast<Effect>(effects[i++].choice(effect_names));
  }
}

void read_karpenter_flags(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec.expect_only(fmt::format("{}", fmt::join(karpenter_flags, " ")));
  for (const auto& [name, value] : spec.members()) {
    if (value) apply_karpenter_flag(in, value, name, value.text());
  }
}

void read_autoscaler_settings(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec.expect_only("present args groups patches");
  const bool present = in.snapshot.cluster_autoscaler.present || spec["present"].flag();
  read_autoscaler_flags(in, spec);
  in.snapshot.cluster_autoscaler.present = present;
  for (const Field& group : spec["groups"].items()) {
    group.expect_only("name minSize maxSize desiredSize backoff");
    in.snapshot.group_statuses.push_back({group["name"].required().str(), group["minSize"].int32(0),
                                          group["maxSize"].int32(0), group["desiredSize"].int32(0, 0, largest_group),
                                          group["backoff"].optional_str()});
  }
  for (const Field& patch : spec["patches"].items()) {
    patch.expect_only("name minSize maxSize tags instanceTypes");
    in.snapshot.group_patches.push_back({patch["name"].required().str(), patch["minSize"].integer(),
                                         patch["maxSize"].integer(), patch["tags"].str_map(),
                                         map_to_vector(patch["instanceTypes"].items(), &Field::str)});
  }
}

void read_node_group(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only(
      "minSize maxSize desiredSize scalingGroup labelName cluster region managed planned autoscaled zones subnets "
      "instanceTypes onDemandBase onDemandPercent instances tags amiFamily diskSize maxPods labels taints "
      "labelsInApi taintsInApi takesCheapestType hasImageOfEks launchSuspended disk updateConfig boots editedField");
  NodeGroup group{.name = in.name(),
                  .scaling_group = spec["scalingGroup"].str(),
                  .label_name = in.symbol(spec["labelName"]),
                  .cluster = spec["cluster"].str(),
                  .region = spec["region"].str(),
                  .managed = spec["managed"].flag(),
                  .planned = spec["planned"].flag(),
                  .zones = in.symbols(spec["zones"]),
                  .subnets = in.symbols(spec["subnets"]),
                  .instance_types = in.symbols(spec["instanceTypes"]),
                  .on_demand_base = spec["onDemandBase"].int32(0),
                  .on_demand_percent = spec["onDemandPercent"].int32(100, 0, 100),
                  .instances = map_to_vector(spec["instances"].items(), &Field::str),
                  .tags = spec["tags"].str_map(),
                  .family = read_ami_family(spec["amiFamily"], spec["amiFamily"].text("AL2023")),
                  .max_pods = spec["maxPods"].integer(),
                  .labels = in.labels(spec["labels"]),
                  .taints = in.taints(spec["taints"]),
                  .labels_in_api = in.labels(spec["labelsInApi"]),
                  .taints_in_api = in.taints(spec["taintsInApi"]),
                  .autoscaled = spec["autoscaled"].flag(),
                  .takes_cheapest_type = spec["takesCheapestType"].flag(),
                  .has_image_of_eks = spec["hasImageOfEks"].flag(),
                  .launch_suspended = spec["launchSuspended"].flag(),
                  .disk = read_ebs_settings(spec["disk"]["type"], spec["disk"]["iops"], spec["disk"]["throughput"])};
  read_sizes(spec["minSize"], spec["maxSize"], spec["desiredSize"], group);
  const Field update = spec["updateConfig"];
  group.update =
      read_update_config(update["maxUnavailable"], update["maxUnavailablePercentage"], update["updateStrategy"]);
  group.update.forces = update["force"].flag();
  group.boots = spec["boots"].str_map();
  group.edited_field = spec["editedField"].optional_str();
  if (spec["diskSize"]) group.disk_bytes = spec["diskSize"].quantity(0, std::int64_t{1} << 50);
  in.snapshot.node_groups.push_back(std::move(group));
}

void write_settings_and_groups(const Snapshot& snapshot, List& list) {
  const auto add_if_any = [&](std::string_view kind, Json spec) {
    if (!spec.empty()) list.add(own_object(kind, "default", std::move(spec)));
  };
  if (Json flags = karpenter_flags_json(snapshot.karpenter); flags != karpenter_flags_json({}))
    add_if_any("KarpenterSettings", std::move(flags));
  add_if_any("ClusterAutoscalerSettings", autoscaler_spec(snapshot));
  if (const auto& priorities = snapshot.cluster_autoscaler.priorities) list.add(priorities_json(*priorities));
  for (const NodeGroup& group : snapshot.node_groups)
    list.add(own_object("NodeGroup", group.name.text(), group_spec(group, snapshot)));
  add_if_any("AwsAccount", account_spec(snapshot));
  add_if_any("Commitments", commitments_spec(snapshot.account.commitments));
}

void write_recording(const Snapshot& snapshot, List& list) {
  Json spec{{"formatVersion", recording_format}, {"now", time_text(snapshot.now)}};
  put(spec, "edited", snapshot.edited);
  put(spec, "cni", cni_json(snapshot.account.cni));
  put(spec, "warnings", snapshot.warnings);
  put(spec, "warningEffects", map_to_vector(snapshot.warnings, [&](const std::string& line) {
        const auto known = snapshot.warning_effects.find(line);
        return name_in(effect_names, known != snapshot.warning_effects.end() ? known->second : Effect::Possible);
      }));
  put(spec, "notChecked", omissions_json(snapshot.omissions));
  list.add(own_object("Recording", "default", std::move(spec)));
}

}  // namespace sim::detail
