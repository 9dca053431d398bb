#include <map>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"
#include "io/formats.hpp"

namespace sim::detail::recording {
namespace {

Json own_object(std::string_view kind, std::string_view name, Json spec) {
  Json json = new_object("provsim/v1", kind, name);
  json["spec"] = std::move(spec);
  return json;
}

Json karpenter_flags_json(const KarpenterSettings& settings) {
  return {{"preference-policy", settings.ignore_preferences ? "Ignore" : "Respect"},
          {"min-values-policy", settings.best_effort_min_values ? "BestEffort" : "Strict"},
          {"feature-gates",
           fmt::format("ReservedCapacity={},SpotToSpotConsolidation={}{}", settings.reserved_capacity,
                       settings.spot_to_spot,
                       settings.node_overlay ? fmt::format(",NodeOverlay={}", *settings.node_overlay) : "")},
          {"vm-memory-overhead-percent", fmt::format("{}", settings.vm_memory_overhead)},
          {"reserved-enis", std::to_string(settings.reserved_enis)}};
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

Json group_spec(const NodeGroup& group) {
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
  put(spec, "instances", group.instances);
  put(spec, "tags", group.tags);
  spec["amiFamily"] = name_in(ami_family_names, group.family);
  if (group.disk_bytes) spec["diskSize"] = format_bytes(*group.disk_bytes);
  put(spec, "maxPods", group.max_pods);
  put(spec, "labels", label_map(group.labels));
  put(spec, "taints", taints_json(group.taints));
  put(spec, "labelsInApi", label_map(group.labels_in_api));
  put(spec, "taintsInApi", taints_json(group.taints_in_api));
  return spec;
}

Json aws_tags_json(const Labels& tags) {
  const Json sorted = label_map(tags);
  Json list = Json::array();
  for (const auto& [key, value] : sorted.items()) list.push_back({{"Key", key}, {"Value", value}});
  return list;
}

/// The account with the AWS CLI's field names. Empty if nothing is known of it.
Json account_spec(const Account& account) {
  Json spec;
  for (const Subnet& each : account.subnets) {
    spec["Subnets"].push_back({{"SubnetId", each.id.text()},
                               {"AvailabilityZone", each.zone.text()},
                               {"AvailabilityZoneId", each.zone_id.text()},
                               {"AvailableIpAddressCount", each.free_addresses},
                               {"Tags", aws_tags_json(each.tags)}});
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
                                            {"Tags", aws_tags_json(each.tags)}});
  }
  return spec;
}

}  // namespace

void write_settings_and_groups(const Snapshot& snapshot, List& list) {
  const auto add_if_any = [&](std::string_view kind, Json spec) {
    if (!spec.empty()) list.add(own_object(kind, "default", std::move(spec)));
  };
  if (Json flags = karpenter_flags_json(snapshot.karpenter); flags != karpenter_flags_json({}))
    add_if_any("KarpenterSettings", std::move(flags));
  add_if_any("ClusterAutoscalerSettings", autoscaler_spec(snapshot));
  if (const auto& priorities = snapshot.cluster_autoscaler.priorities) list.add(priorities_json(*priorities));
  for (const NodeGroup& group : snapshot.node_groups)
    list.add(own_object("NodeGroup", group.name.text(), group_spec(group)));
  add_if_any("AwsAccount", account_spec(snapshot.account));
}

void write_recording(const Snapshot& snapshot, List& list) {
  Json spec{{"formatVersion", recording_format}, {"now", time_text(snapshot.now)}};
  put(spec, "edited", snapshot.edited);
  put(spec, "ampleAddresses", snapshot.has_ample_addresses);
  put(spec, "warnings", snapshot.warnings);
  list.add(own_object("Recording", "default", std::move(spec)));
}

}  // namespace sim::detail::recording
