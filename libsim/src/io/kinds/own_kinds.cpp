#include <set>

#include "sim/io/arguments.hpp"

#include "io/formats.hpp"
#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {

void read_recording(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  check_format_version(spec["formatVersion"], recording_format);
  spec.expect_only("formatVersion now edited ampleAddresses warnings", in.warnings);
  Snapshot& snapshot = in.snapshot;
  snapshot.now = spec["now"].time().value_or(snapshot.now);
  snapshot.edited |= spec["edited"].flag();
  snapshot.has_ample_addresses |= spec["ampleAddresses"].flag();
  append(snapshot.warnings, map_to_vector(spec["warnings"].items(), &Field::str));
}

void drop_repeated_warnings(Snapshot& snapshot) {
  std::set<std::string> seen;
  std::erase_if(snapshot.warnings, [&](const std::string& line) { return !seen.insert(line).second; });
}

void read_karpenter_flags(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec.expect_only(fmt::format("{}", fmt::join(karpenter_flags, " ")), in.warnings);
  for (const auto& [name, value] : spec.members()) {
    if (value) apply_karpenter_flag(in, value, name, value.text());
  }
}

void read_autoscaler_settings(Decoder& in, const Field& root) {
  const Field spec = root["spec"];
  spec.expect_only("present args groups patches", in.warnings);
  const bool present = in.snapshot.cluster_autoscaler.present || spec["present"].flag();
  read_autoscaler_flags(in, spec);
  in.snapshot.cluster_autoscaler.present = present;
  for (const Field& group : spec["groups"].items()) {
    group.expect_only("name minSize maxSize desiredSize backoff", in.warnings);
    in.snapshot.group_statuses.push_back({group["name"].required().str(), group["minSize"].int32(0),
                                          group["maxSize"].int32(0), group["desiredSize"].int32(0, 0, largest_group),
                                          group["backoff"].optional_str()});
  }
  for (const Field& patch : spec["patches"].items()) {
    patch.expect_only("name minSize maxSize tags", in.warnings);
    in.snapshot.group_patches.push_back({patch["name"].required().str(), patch["minSize"].integer(),
                                         patch["maxSize"].integer(), patch["tags"].str_map()});
  }
}

void read_node_group(Decoder& in, const Field& root) {
  const Field spec = root["spec"].required();
  spec.expect_only(
      "minSize maxSize desiredSize scalingGroup labelName cluster region managed planned autoscaled zones subnets "
      "instanceTypes onDemandBase onDemandPercent instances tags amiFamily diskSize maxPods labels taints labelsInApi "
      "taintsInApi",
      in.warnings);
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
                  .autoscaled = spec["autoscaled"].flag()};
  read_sizes(spec["minSize"], spec["maxSize"], spec["desiredSize"], group);
  if (spec["diskSize"]) group.disk_bytes = spec["diskSize"].quantity(0, std::int64_t{1} << 50);
  in.snapshot.node_groups.push_back(std::move(group));
}

void read_aws_account(Decoder& in, const Field& root) {
  root["spec"].expect_only("Subnets Quotas CapacityReservations", in.warnings);
  read_account_facts(in, root["spec"]);
}

}  // namespace sim::detail
