#include "sim/io/arguments.hpp"

#include "io/groups/readers.hpp"
#include "io/kinds/fingerprints.hpp"

namespace sim::detail {
namespace {

const LaunchTemplate* template_of(const GroupDraft& draft, const std::vector<LaunchTemplate>& templates) {
  const auto merit = [&](const LaunchTemplate& each) {
    const bool by_default = draft.template_version.empty() || draft.template_version == "$Default";
    return std::pair(by_default ? each.is_default : draft.template_version == std::to_string(each.version),
                     each.version);
  };
  const LaunchTemplate* best = nullptr;
  for (const LaunchTemplate& each : templates) {
    const bool named =
        (!each.id.empty() && each.id == draft.template_id) || (!each.name.empty() && each.name == draft.template_name);
    if (named && (best == nullptr || merit(each) >= merit(*best))) best = &each;
  }
  return best;
}

void apply_template(Decoder& in, GroupDraft& draft) {
  NodeGroup& group = draft.group;
  const std::string object = fmt::format("node group {}", group.name);
  const LaunchTemplate* source = template_of(draft, in.group_drafts.templates);
  if (parse_integer(draft.template_version)) group.boots["launchTemplateVersion"] = draft.template_version;
  if (source != nullptr) {
    if (const auto wanted = parse_integer(draft.template_version); wanted && *wanted != source->version)
      in.warnings.add(
          "the inputs lack the version of its launch template that a node group uses, so the newest stands in", object);
    if (group.instance_types.empty() && !source->instance_type.empty()) group.instance_types = {source->instance_type};
    if (source->spot) group.on_demand_percent = 0;
    if (source->disk_bytes) std::tie(group.disk_bytes, group.disk) = std::tie(source->disk_bytes, source->disk);
    if (source->names_image) group.has_image_of_eks = false;
    if (!source->image.empty()) group.boots["ami"] = source->image;
    group.boots["userData"] = fingerprint(source->user_data);
    read_user_data(in, source->user_data, group);
  }
  // EKS's default type holds only if no template could name another.
  const bool hidden = source == nullptr && draft.from_eks && !(draft.template_id + draft.template_name).empty();
  if (group.instance_types.empty() && !draft.fallback_type.empty() && !hidden)
    group.instance_types = {draft.fallback_type};
}

/// EKS knows the labels and taints, and the Auto Scaling group has the zones, instances and tags.
void merge(NodeGroup& scaling, NodeGroup managed) {
  managed.labels.fill_from(scaling.labels);
  for (const Taint& taint : scaling.taints) {
    if (!contains(managed.taints, taint)) managed.taints.push_back(taint);
  }
  for (const auto& [key, value] : scaling.tags) managed.tags[key] = value;
  if (managed.instance_types.empty()) managed.instance_types = scaling.instance_types;
  if (!managed.max_pods) managed.max_pods = scaling.max_pods;
  if (!managed.planned) managed.desired_size = scaling.desired_size;
  std::tie(managed.name, managed.scaling_group, managed.zones, managed.instances) =
      std::tie(scaling.name, scaling.scaling_group, scaling.zones, scaling.instances);
  managed.planned = false;
  // An Auto Scaling group alone does not show what EKS was told to boot.
  if (scaling.boots.contains("version")) managed.edited_field = outdating_field(scaling, managed);
  managed.launch_suspended = scaling.launch_suspended;
  scaling = std::move(managed);
}

/// What to write in place of an autoscaling option's value. Empty if the value is valid.
std::string_view advice_on_option(std::string_view name, std::string_view value) {
  if (name.ends_with("threshold")) return parse_double(value) ? "" : "a fraction, such as 0.5";
  return name.ends_with("time") && !parse_duration(value) ? "a duration, such as 10m" : "";
}

/// What to write in place of a tag. Empty if the tag is valid. `rest` is its key after `node-template/`.
std::string_view advice_on_tag(std::string_view rest, std::string_view value) {
  const std::string_view part = rest.substr(0, rest.find('/'));
  const std::string_view name = rest.substr(std::min(part.size() + 1, rest.size()));
  if (!name.empty()) {
    const auto words = split(value, ":");
    if (part == "label") return "";
    if (part == "taint")
      return words.size() > 1 && taint_effect_named(words[1]) ? "" : "VALUE:EFFECT, such as true:NoSchedule";
    if (part == "resources") return parse_quantity(value) ? "" : "a quantity, such as 4 or 100Gi";
    if (part == "autoscaling-options") return advice_on_option(name, value);
  }
  return "label/, taint/, resources/ or autoscaling-options/ and a name after node-template/";
}

/// Warns of the node-template tags that Cluster Autoscaler cannot use.
void check_template_tags(Decoder& in, std::string_view group, const Tags& tags) {
  for (const auto& [key, value] : tags) {
    if (!key.starts_with(template_tags)) continue;
    const std::string_view advice = advice_on_tag(std::string_view(key).substr(template_tags.size()), value);
    if (advice.empty()) continue;
    in.warnings.add(
        fmt::format(R"(the tag {} with the value "{}" is malformed, and has no effect; write {})", key, value, advice),
        fmt::format("node group {}", group));
  }
}

}  // namespace

void read_sizes(const Field& min, const Field& max, const Field& desired, NodeGroup& group) {
  constexpr std::int64_t eksctl_default = 2;
  const auto low = min.integer(0, largest_group);
  const auto high = max.integer(0, largest_group);
  group.desired_size =
      desired.integer(0, largest_group).value_or(low.value_or(std::min(high.value_or(eksctl_default), eksctl_default)));
  group.min_size = low.value_or(group.desired_size);
  group.max_size = high.value_or(std::max(group.desired_size, group.min_size));
  if (low && group.min_size > group.max_size)
    min.reject(fmt::format("is above the group's maximum of {}; lower it", group.max_size));
}

std::string region_in(const Field& arn, std::string_view otherwise) {
  const auto parts = split(arn.text(), ":");
  return std::string(parts.size() > 3 ? parts[3] : otherwise);
}

std::optional<std::int64_t> read_gibibytes(const Field& size) {
  const auto count = size.integer(0, 64 * kibibyte);
  return count.value_or(0) > 0 ? std::optional(count.value_or(0) * gibibyte) : std::nullopt;
}

std::vector<Taint> read_group_taints(Decoder& in, const Field& list) {
  return map_to_vector(list.items(), [&](const Field& each) {
    const auto effect = taint_effect_named(each["effect"].required().text());
    if (!effect)
      each["effect"].reject(
          "is not known; write NoSchedule, NoExecute or PreferNoSchedule, or for EKS NO_SCHEDULE and so on");
    return Taint{in.symbol(each["key"].required()), in.symbol(each["value"]), effect.value_or(TaintEffect::NoSchedule)};
  });
}

GroupDraft draft_managed_group(Decoder& in, const Field& name, std::string_view cluster, std::string_view ami_type,
                               bool spot) {
  const std::string image = lower_case(ami_type);
  GroupDraft draft{.group = {.name = in.symbol(name),
                             .label_name = in.symbol(name),
                             .cluster = std::string(cluster),
                             .managed = true,
                             .on_demand_percent = spot ? 0 : 100},
                   .fallback_type = in.symbol("t3.medium"),
                   .from_eks = true};
  draft.group.tags = {{std::string(enabled_tag), "true"},
                      {fmt::format("k8s.io/cluster-autoscaler/{}", cluster), "owned"}};
  draft.group.has_image_of_eks = image != "custom" && !image.starts_with("windows");
  if (image.starts_with("bottlerocket")) draft.group.family = AmiFamily::Bottlerocket;
  if (image.starts_with("windows"))
    draft.group.family = image.find("2019") != std::string::npos ? AmiFamily::Windows2019 : AmiFamily::Windows2022;
  return draft;
}

NodeGroup::UpdateConfig read_update_config(const Field& count, const Field& percent, const Field& strategy) {
  NodeGroup::UpdateConfig config{.surges = lower_case(strategy.text()) != "minimal"};
  // Terraform writes zero for the one that is not set.
  if (const std::int64_t nodes = count.int32(0, 0, 100); nodes > 0) config.max_unavailable = {nodes, false};
  if (const std::int64_t share = percent.int32(0, 0, 100); share > 0) config.max_unavailable = {share, true};
  return config;
}

void read_boot_setting(const char* key, const Field& field, NodeGroup& group) {
  if (!field.text().empty()) group.boots[key] = field.str();
}

std::optional<std::string> outdating_field(const NodeGroup& before, const NodeGroup& after) {
  for (const auto& [key, value] : after.boots) {
    if (before.boots.contains(key) && before.boots.at(key) != value) return key;
  }
  const auto differs = [](const auto& a, const auto& b) {
    const std::decay_t<decltype(a)> unknown{};
    return a != unknown && b != unknown && a != b;
  };
  if (differs(before.instance_types, after.instance_types)) return "instance types";
  if (differs(before.disk_bytes, after.disk_bytes)) return "disk size";
  if (differs(before.max_pods, after.max_pods)) return "max-pods";
  if (before.on_demand_percent != after.on_demand_percent) return "capacity type";
  return before.family != after.family ? std::optional("AMI family") : std::nullopt;
}

std::vector<std::string> dropped_tags(const NodeGroup& before, const NodeGroup& after) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : before.tags) {
    if (!after.tags.contains(key)) keys.push_back(key);
  }
  return keys;
}

void assemble_groups(Decoder& in) {
  std::vector<NodeGroup>& groups = in.snapshot.node_groups;
  std::vector<GroupDraft>& drafts = in.group_drafts.groups;
  std::stable_partition(drafts.begin(), drafts.end(), [](const GroupDraft& each) { return !each.from_eks; });
  for (GroupDraft& draft : drafts) {
    NodeGroup& group = draft.group;
    if (group.managed) std::tie(group.labels_in_api, group.taints_in_api) = std::tie(group.labels, group.taints);
    apply_template(in, draft);
    NodeGroup* earlier = find_if(groups, [&](const NodeGroup& each) {
      return each.name == group.name || (!group.scaling_group.empty() && each.scaling_group == group.scaling_group) ||
             (!group.label_name.empty() && each.label_name == group.label_name && each.cluster == group.cluster &&
              (draft.from_eks || group.planned));
    });
    if (earlier == nullptr) {
      groups.push_back(std::move(group));
    } else if (!earlier->scaling_group.empty() && !earlier->zones.empty() && (draft.from_eks || group.planned)) {
      merge(*earlier, std::move(group));
    } else {
      group.edited_field = outdating_field(*earlier, group);
      *earlier = std::move(group);
    }
  }
  for (Node& node : in.snapshot.nodes) {
    if (find_named(groups, node.group) == nullptr) node.group = {};  // a written snapshot's group may have been deleted
  }
  for (const NodeGroup& group : groups) check_template_tags(in, group.name.text(), group.tags);
  for (const GroupPatch& patch : in.snapshot.group_patches) check_template_tags(in, patch.name, patch.tags);
}

}  // namespace sim::detail
