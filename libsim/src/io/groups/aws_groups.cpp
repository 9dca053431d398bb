#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

void read_scaling_group(Decoder& in, const Field& source) {
  const Field policy = source["MixedInstancesPolicy"];
  const Field launch = policy ? policy["LaunchTemplate"]["LaunchTemplateSpecification"] : source["LaunchTemplate"];
  GroupDraft draft{
      .group = {.name = in.symbol(source["AutoScalingGroupName"].required()),
                .scaling_group = source["AutoScalingGroupName"].str(),
                .region = region_in(source["AutoScalingGroupARN"]),
                .zones = in.symbols(source["AvailabilityZones"]),
                .on_demand_base = policy["InstancesDistribution"]["OnDemandBaseCapacity"].int32(0),
                .on_demand_percent =
                    policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"].int32(100, 0, 100)}};
  // Assigned separately, since GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  draft.template_id = launch["LaunchTemplateId"].str();
  draft.template_name = launch["LaunchTemplateName"].text(source["LaunchConfigurationName"].text());
  draft.template_version = launch["Version"].str();
  NodeGroup& group = draft.group;
  read_sizes(source["MinSize"].required(), source["MaxSize"].required(), source["DesiredCapacity"], group);
  group.takes_cheapest_type = policy["InstancesDistribution"]["OnDemandAllocationStrategy"].text() == "lowest-price";
  for (const Field& each : source["SuspendedProcesses"].items()) {
    group.launch_suspended |= each["ProcessName"].text() == "Launch";
    if (each["ProcessName"].text() == "Terminate")
      each.warn_unmodelled("the group is taken to terminate its instances");
  }
  for (const std::string_view subnet : split(source["VPCZoneIdentifier"].text(), ",")) {
    if (!trim(subnet).empty()) group.subnets.push_back(in.symbol(trim(subnet)));
  }
  for (const Field& each : policy["LaunchTemplate"]["Overrides"].items()) {
    if (each["InstanceType"]) group.instance_types.push_back(in.symbol(each["InstanceType"]));
    each["InstanceRequirements"].warn_unmodelled("the group is taken to have only the types that it names or runs");
    if (each["WeightedCapacity"].text("1") != "1")
      each["WeightedCapacity"].warn_unmodelled("each instance counts as one");
  }
  for (const Field& each : source["Instances"].items()) {
    group.instances.push_back(each["InstanceId"].str());
    if (draft.fallback_type.empty()) draft.fallback_type = in.symbol(each["InstanceType"]);
  }
  for (const Field& tag : source["Tags"].items()) group.tags[tag["Key"].str()] = tag["Value"].str();
  const auto tag = [&](const char* key) { return group.tags.contains(key) ? group.tags.at(key) : ""; };
  group.managed = !tag("eks:nodegroup-name").empty();
  group.label_name = in.symbol(tag(group.managed ? "eks:nodegroup-name" : "alpha.eksctl.io/nodegroup-name"));
  group.cluster = tag(group.managed ? "eks:cluster-name" : "alpha.eksctl.io/cluster-name");
  in.group_drafts.groups.push_back(std::move(draft));
}

void read_managed_group(Decoder& in, const Field& source) {
  GroupDraft draft = draft_managed_group(in, source["nodegroupName"].required(), source["clusterName"].text(),
                                         source["amiType"].text(), source["capacityType"].text() == "SPOT");
  NodeGroup& group = draft.group;
  const Field sizes = source["scalingConfig"].required();
  read_sizes(sizes["minSize"], sizes["maxSize"], sizes["desiredSize"], group);
  group.region = region_in(source["nodegroupArn"]);
  group.subnets = in.symbols(source["subnets"]);
  group.instance_types = in.symbols(source["instanceTypes"]);
  group.disk_bytes = read_gibibytes(source["diskSize"]);
  group.labels = in.labels(source["labels"]);
  group.taints = read_group_taints(in, source["taints"]);
  const Field update = source["updateConfig"];
  group.update =
      read_update_config(update["maxUnavailable"], update["maxUnavailablePercentage"], update["updateStrategy"]);
  for (const char* key : {"version", "releaseVersion", "amiType"}) read_boot_setting(key, source[key], group);
  for (const auto& [key, value] : source["tags"].members()) {
    if (key.starts_with(fmt::format("{}resources/", template_tags))) group.tags[std::string(key)] = value.str();
  }
  for (const Field& each : source["resources"]["autoScalingGroups"].items()) group.scaling_group = each["name"].str();
  draft.template_id = source["launchTemplate"]["id"].str();
  draft.template_name = source["launchTemplate"]["name"].str();
  draft.template_version = source["launchTemplate"]["version"].str();
  in.group_drafts.groups.push_back(std::move(draft));
}

void read_launch_data(Decoder& in, const Field& data, LaunchTemplate launch) {
  launch.instance_type = in.symbol(data["InstanceType"]);
  launch.spot = data["InstanceMarketOptions"]["MarketType"].text() == "spot" || data["SpotPrice"];
  launch.image = data["ImageId"].str();
  launch.names_image = !launch.image.empty();
  launch.user_data = decode_base64(data["UserData"].text());
  for (const Field& device : data["BlockDeviceMappings"].items()) {
    const Field ebs = device["Ebs"];
    launch.add_disk(read_gibibytes(ebs["VolumeSize"]),
                    read_ebs_settings(ebs["VolumeType"], ebs["Iops"], ebs["Throughput"]));
  }
  in.group_drafts.templates.push_back(std::move(launch));
}

}  // namespace

bool read_aws_groups(Decoder& in, const Field& root) {
  for (const Field& each : root["AutoScalingGroups"].items()) read_scaling_group(in, each);
  if (root["nodegroup"]) read_managed_group(in, root["nodegroup"]);
  for (const Field& each : root["LaunchTemplateVersions"].items()) {
    read_launch_data(in, each["LaunchTemplateData"],
                     {each["LaunchTemplateId"].str(), each["LaunchTemplateName"].str(), each["VersionNumber"].int32(1),
                      each["DefaultVersion"].flag()});
  }
  for (const Field& each : root["LaunchConfigurations"].items())
    read_launch_data(in, each, {.name = each["LaunchConfigurationName"].str()});
  if (root["nodegroups"])
    root["nodegroups"].reject("only names the groups; give the output of `aws eks describe-nodegroup` for each");
  if (root["LaunchTemplates"])
    root["LaunchTemplates"].reject(
        "only names the templates; give the output of `aws ec2 describe-launch-template-versions`");
  return root["AutoScalingGroups"] || root["nodegroup"] || root["LaunchTemplateVersions"] ||
         root["LaunchConfigurations"];
}

}  // namespace sim::detail
