#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

/// A list, or the older map from a key to `value:Effect`.
std::vector<Taint> read_eksctl_taints(Decoder& in, const Field& taints) {
  if (!taints.is_object()) return read_group_taints(in, taints);
  return map_to_vector(taints.members(), [&](const auto& entry) {
    const auto parts = split(entry.second.text(), ":");
    const auto effect = taint_effect_named(parts.back());
    if (!effect) entry.second.reject("has no effect; write it like true:NoSchedule");
    return Taint{in.symbol(entry.first), in.symbol(parts.size() > 1 ? parts.front() : ""),
                 effect.value_or(TaintEffect::NoSchedule)};
  });
}

/// Sets a group's zones: its own, or those of its subnets, or else the cluster's.
void read_place(Decoder& in, const Field& source, const Field& config, NodeGroup& group) {
  group.zones = in.filled_symbols(source["availabilityZones"]);
  const std::vector<Symbol> named = in.symbols(source["subnets"]);
  if (!group.zones.empty()) return;
  for (const char* side : {"private", "public"}) {
    for (const auto& [key, subnet] : config["vpc"]["subnets"][side].members()) {
      const bool is_on_its_side = source["privateNetworking"].flag() == (side == std::string_view("private"));
      const bool used =
          named.empty() ? is_on_its_side : contains(named, in.symbol(key)) || contains(named, in.symbol(subnet["id"]));
      const Symbol zone = in.symbol(subnet["az"].text(key.starts_with(group.region) ? key : ""));
      if (used && !zone.empty() && !contains(group.zones, zone)) group.zones.push_back(zone);
    }
  }
  group.subnets = named;
  if (group.zones.empty() && named.empty()) group.zones = in.filled_symbols(config["availabilityZones"]);
}

/// The tags that eksctl gives the Auto Scaling group.
void add_tags(const Field& source, NodeGroup& group) {
  const bool propagates = source["propagateASGTags"].flag();
  for (const auto& [key, value] : source["tags"].members()) {
    if (!group.managed || propagates || key.starts_with(fmt::format("{}resources/", template_tags)))
      group.tags[std::string(key)] = value.str();
  }
  if (source["iam"]["withAddonPolicies"]["autoScaler"].flag())
    group.tags.insert({{std::string(enabled_tag), "true"}, {"k8s.io/cluster-autoscaler/" + group.cluster, "owned"}});
  if (!propagates) return;
  for (const auto& [key, value] : group.labels)
    group.tags.try_emplace(fmt::format("{}label/{}", template_tags, key), value.str());
  for (const Taint& taint : group.taints)
    group.tags.try_emplace(fmt::format("{}taint/{}", template_tags, taint.key),
                           fmt::format("{}:{}", taint.value, to_string(taint.effect)));
}

void read_eksctl_group(Decoder& in, const Field& source, const Field& config, bool managed) {
  constexpr std::int64_t default_disk = 80 * gibibyte;
  const Field mix = source["instancesDistribution"];
  GroupDraft draft = draft_managed_group(in, source["name"].required(), in.object().name, source["amiFamily"].text(),
                                         source["spot"].flag());
  NodeGroup& group = draft.group;
  group.managed = draft.from_eks = managed;
  group.planned = true;
  group.has_image_of_eks = managed && group.has_image_of_eks && !source["ami"];
  if (!managed) group.tags.clear();
  group.region = config["metadata"]["region"].filled().str();
  const Field sizes = source["scalingConfig"] ? source["scalingConfig"] : source;
  read_sizes(sizes["minSize"], sizes["maxSize"], sizes["desiredCapacity"], group);
  group.instance_types = in.filled_symbols(mix ? mix["instanceTypes"] : source["instanceTypes"]);
  if (group.instance_types.empty() && source["instanceType"])
    group.instance_types = {in.symbol(source["instanceType"].filled())};
  draft.fallback_type = source["instanceSelector"] ? Symbol{} : in.symbol("m5.large");
  source["instanceSelector"].warn_unmodelled(
      "give the output of `eksctl create cluster --dry-run`, which lists the types");
  group.on_demand_base = mix["onDemandBaseCapacity"].int32(0);
  if (mix) group.on_demand_percent = mix["onDemandPercentageAboveBaseCapacity"].int32(100, 0, 100);
  group.disk_bytes = read_gibibytes(source["volumeSize"]).value_or(default_disk);
  group.disk = read_ebs_settings(source["volumeType"], source["volumeIOPS"], source["volumeThroughput"]);
  if (const auto pods = source["maxPodsPerNode"].integer(); pods > 0) group.max_pods = pods;
  group.labels = in.labels(source["labels"]);
  group.labels.fill_from({{label::eksctl_group, group.name}, {in.symbol("alpha.eksctl.io/cluster-name"), in.name()}});
  group.taints = read_eksctl_taints(in, source["taints"]);
  const Field update = source["updateConfig"];
  group.update =
      read_update_config(update["maxUnavailable"], update["maxUnavailablePercentage"], update["updateStrategy"]);
  if (!source["ami"]) read_boot_setting("version", config["metadata"]["version"], group);
  for (const char* key : {"releaseVersion", "ami", "amiFamily"}) read_boot_setting(key, source[key], group);
  draft.template_id = source["launchTemplate"]["id"].str();
  draft.template_version = source["launchTemplate"]["version"].str();
  read_place(in, source, config, group);
  add_tags(source, group);
  in.group_drafts.groups.push_back(std::move(draft));
}

}  // namespace

void apply_fargate_profiles(Decoder& in) {
  const auto is_taken = [&](const Pod& pod) {
    const auto has = [&](const auto& wanted) {
      return std::ranges::any_of(pod.labels, [&](const auto& each) {
        return glob_matches(wanted.first, each.first.text()) && glob_matches(wanted.second, each.second.text());
      });
    };
    return std::ranges::any_of(in.fargate_selectors, [&](const FargateSelector& each) {
      return glob_matches(each.ns, pod.ns.text()) && std::ranges::all_of(each.labels, has);
    });
  };
  if (in.fargate_selectors.empty()) return;
  for (Pod& pod : in.snapshot.pods) pod.fargate |= !pod.admitted && is_taken(pod);
  for (Workload& each : in.snapshot.workloads)
    each.pod.fargate |= each.kind != WorkloadKind::DaemonSet && is_taken(each.pod);
  for (CronJob& each : in.snapshot.cron_jobs) each.job.pod.fargate |= is_taken(each.job.pod);
}

void read_cluster_config(Decoder& in, const Field& root) {
  for (const Field& profile : root["fargateProfiles"].items()) {
    for (const Field& each : profile["selectors"].items())
      in.fargate_selectors.push_back({each["namespace"].str(), each["labels"].str_map()});
  }
  in.cluster_version = root["metadata"]["version"].str();
  read_auto_mode_config(in, root["autoModeConfig"]);
  for (const Field& each : root["managedNodeGroups"].items()) read_eksctl_group(in, each, root, true);
  for (const Field& each : root["nodeGroups"].items()) read_eksctl_group(in, each, root, false);
}

}  // namespace sim::detail
