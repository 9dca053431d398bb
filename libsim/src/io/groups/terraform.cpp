#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

/// A nested block is a list of one. Returns that item, or an absent field for an empty list.
Field block(const Field& list) {
  return list.is_array() && !list.items().empty() ? list.items().front() : list.is_array() ? list.absent() : list;
}

/// The text of an expression that is a constant, or one variable of the root module. Empty for any other.
std::string value_of(const Field& expression, const Field& variables) {
  constexpr std::string_view variable = "var.";
  const std::vector<Field> references = expression["references"].items();
  if (references.size() != 1 || !references.front().text().starts_with(variable))
    return expression["constant_value"].str();
  const Field value = variables[references.front().text().substr(variable.size())]["value"];
  return value.is_text() ? value.str() : "";
}

struct Resource {
  Field source;
  Field expressions;   // from a plan's configuration, where a value that is not known yet still shows what it refers to
  std::string module;  // its address, with a dot

  [[nodiscard]] Field operator[](std::string_view key) const { return source["values"][key]; }
  [[nodiscard]] std::string address() const { return source["address"].str(); }
};

class TerraformReader {
 public:
  TerraformReader(Decoder& in, const Field& root) : in_(in) {
    const Field configuration = root["configuration"]["root_module"];
    collect(root["prior_state"]["values"]["root_module"], configuration, true);
    collect(root[root["planned_values"] ? "planned_values" : "values"]["root_module"], configuration, false);
    for (const auto& [name, provider] : root["configuration"]["provider_config"].members()) {
      if (name == "aws") region_ = value_of(provider["expressions"]["region"], root["variables"]);
    }
  }

  void run() {
    const std::size_t first = in_.group_drafts.groups.size();
    for (const Resource& each : by_type_["aws_launch_template"]) read_template(each);
    for (const Resource& each : by_type_["aws_launch_configuration"])
      in_.group_drafts.templates.push_back(
          {.name = std::string(each["name"].text(each.address())), .instance_type = in_.symbol(each["instance_type"])});
    for (const Resource& each : by_type_["aws_eks_node_group"]) add(each, read_node_group(each));
    for (const Resource& each : by_type_["aws_autoscaling_group"]) add(each, read_autoscaling_group(each));
    for (const Resource& each : by_type_["aws_eks_cluster"]) in_.cluster_version = each["version"].str();
    if (in_.group_drafts.groups.size() == first)
      in_.warnings.add("Terraform's output has no aws_eks_node_group or aws_autoscaling_group",
                       in_.object().file->name());
  }

 private:
  /// With `only_data`, for a plan's prior state, only data sources are collected.
  void collect(const Field& module, const Field& configuration, bool only_data) {
    const std::string prefix = module["address"] ? module["address"].str() + "." : "";
    for (const Field& each : module["resources"].items()) {
      const bool is_data = each["mode"].text() == "data";
      if (is_data ? !contains(std::array<std::string_view, 2>{"aws_subnet", "aws_launch_template"}, each["type"].text())
                  : only_data)
        continue;
      Resource& resource = by_type_[each["type"].str()].emplace_back(Resource{each, each.absent(), prefix});
      for (const Field& written : configuration["resources"].items()) {
        if (written["type"].text() == each["type"].text() && written["name"].text() == each["name"].text())
          resource.expressions = written["expressions"];
      }
    }
    for (const Field& child : module["child_modules"].items()) {
      const std::string_view call = split(child["address"].text(), "module.").back();
      collect(child, configuration["module_calls"][call.substr(0, call.find('['))]["module"], only_data);
    }
  }

  /// The resources of a type that an expression names. With `count.index` or `each`, only the one of the same index.
  std::vector<const Resource*> referred_to(const Resource& from, const Field& expression, const std::string& type) {
    const auto references = map_to_vector(expression["references"].items(), &Field::str);
    const bool by_index = std::ranges::any_of(
        references, [](const std::string& each) { return each == "count.index" || each.starts_with("each."); });
    std::vector<const Resource*> exact;
    std::vector<const Resource*> whole;
    for (const Resource& each : by_type_[type]) {
      if (each.module != from.module) continue;
      const std::string address = each.address().substr(each.module.size());
      const bool same_index = each.source["index"].json() == from.source["index"].json();
      if (contains(references, address)) exact.push_back(&each);
      if (contains(references, address.substr(0, address.find('['))) && (!by_index || same_index))
        whole.push_back(&each);
      if (references.size() <= 2 && by_index && same_index && each.source["index"] &&
          contains(references, "each.value"))
        whole.push_back(&each);
    }
    return exact.empty() ? whole : exact;
  }

  void read_template(const Resource& resource) {
    LaunchTemplate launch{
        .id = std::string(resource["id"].text(resource.address())),
        .name = resource["name"].str(),
        .version = resource["latest_version"].int32(1),
        .instance_type = in_.symbol(resource["instance_type"]),
        .spot = block(resource["instance_market_options"])["market_type"].text() == "spot",
        .user_data = decode_base64(resource["user_data"].text()),
        .names_image = !resource["image_id"].text().empty() || resource.expressions["image_id"]["references"]};
    launch.image = resource["image_id"].str();
    for (const Field& device : resource["block_device_mappings"].items()) {
      const Field ebs = block(device["ebs"]);
      launch.add_disk(read_gibibytes(ebs["volume_size"]),
                      read_ebs_settings(ebs["volume_type"], ebs["iops"], ebs["throughput"]));
    }
    in_.group_drafts.templates.push_back(std::move(launch));
  }

  /// Finds the group's launch template. `prefix` comes before `id` and `name` in the block's field names.
  void link_template(const Resource& resource, const Field& value, const Field& written, const std::string& prefix,
                     GroupDraft& draft) {
    draft.template_id = value[prefix + "id"].str();
    draft.template_name = value[prefix + "name"].str();
    for (const char* key : {"id", "name"}) {
      for (const Resource* each : referred_to(resource, written[prefix + key], "aws_launch_template")) {
        if (draft.template_id.empty()) draft.template_id = (*each)["id"].text(each->address());
      }
    }
    if (value && (draft.template_id + draft.template_name).empty()) draft.template_id = "not known yet";
  }

  void read_subnets(const Resource& resource, const char* key, NodeGroup& group) {
    group.subnets = in_.symbols(resource[key]);
    const bool known = !group.subnets.empty() && !contains(group.subnets, Symbol{});
    std::vector<const Resource*> subnets =
        known ? std::vector<const Resource*>{} : referred_to(resource, resource.expressions[key], "aws_subnet");
    std::erase(group.subnets, Symbol{});
    for (const Resource& each : by_type_["aws_subnet"]) {
      if (each["id"] && contains(group.subnets, in_.symbol(each["id"]))) subnets.push_back(&each);
    }
    for (const Resource* each : subnets) {
      const Symbol zone = in_.symbol((*each)["availability_zone"]);
      if (!zone.empty() && !contains(group.zones, zone)) group.zones.push_back(zone);
    }
  }

  GroupDraft read_node_group(const Resource& resource) {
    const Field name = resource["node_group_name"]          ? resource["node_group_name"]
                       : resource["node_group_name_prefix"] ? resource["node_group_name_prefix"]
                                                            : resource.source["address"];
    GroupDraft draft = draft_managed_group(in_, name, resource["cluster_name"].text(), resource["ami_type"].text(),
                                           resource["capacity_type"].text() == "SPOT");
    NodeGroup& group = draft.group;
    const Field sizes = block(resource["scaling_config"]).required();
    read_sizes(sizes["min_size"], sizes["max_size"], sizes["desired_size"], group);
    group.instance_types = in_.symbols(resource["instance_types"]);
    group.disk_bytes = read_gibibytes(resource["disk_size"]);
    group.labels = in_.labels(resource["labels"]);
    group.taints = read_group_taints(in_, resource["taint"]);
    const Field update = block(resource["update_config"]);
    group.update =
        read_update_config(update["max_unavailable"], update["max_unavailable_percentage"], update["update_strategy"]);
    group.update.forces = resource["force_update_version"].flag();
    read_boot_setting("version", resource["version"], group);
    read_boot_setting("releaseVersion", resource["release_version"], group);
    read_boot_setting("amiType", resource["ami_type"], group);
    read_boot_setting("launchTemplateVersion", block(resource["launch_template"])["version"], group);
    group.scaling_group = block(block(resource["resources"])["autoscaling_groups"])["name"].str();
    for (const auto& [key, value] : resource["tags"].members()) {
      if (key.starts_with(fmt::format("{}resources/", template_tags))) group.tags[std::string(key)] = value.str();
    }
    read_subnets(resource, "subnet_ids", group);
    link_template(resource, block(resource["launch_template"]), block(resource.expressions["launch_template"]), "",
                  draft);
    return draft;
  }

  GroupDraft read_autoscaling_group(const Resource& resource) {
    const Field policy = block(resource["mixed_instances_policy"]);
    const Field mix = block(policy["instances_distribution"]);
    const std::string name(resource["name"].text(resource["name_prefix"].text(resource.address())));
    GroupDraft draft{
        .group = {.name = in_.symbol(name),
                  .scaling_group = name,
                  .zones = in_.symbols(resource["availability_zones"]),
                  .on_demand_base = mix["on_demand_base_capacity"].int32(0),
                  .on_demand_percent = mix["on_demand_percentage_above_base_capacity"].int32(100, 0, 100)}};
    NodeGroup& group = draft.group;
    read_sizes(resource["min_size"], resource["max_size"], resource["desired_capacity"], group);
    group.takes_cheapest_type = mix["on_demand_allocation_strategy"].text() == "lowest-price";
    for (const Field& each : block(policy["launch_template"])["override"].items()) {
      if (!each["instance_type"].text().empty()) group.instance_types.push_back(in_.symbol(each["instance_type"]));
      each["instance_requirements"].warn_unmodelled("the group is taken to have only the types that it names or runs");
    }
    for (const Field& tag : resource["tag"].items()) group.tags[tag["key"].str()] = tag["value"].str();
    read_subnets(resource, "vpc_zone_identifier", group);
    const auto specification = [](const Field& list) {
      return block(block(block(list)["launch_template"])["launch_template_specification"]);
    };
    if (policy)
      link_template(resource, specification(resource["mixed_instances_policy"]),
                    specification(resource.expressions["mixed_instances_policy"]), "launch_template_", draft);
    if (!policy)
      link_template(resource, block(resource["launch_template"]), block(resource.expressions["launch_template"]), "",
                    draft);
    if (draft.template_name.empty()) draft.template_name = resource["launch_configuration"].str();
    return draft;
  }

  void add(const Resource& resource, GroupDraft draft) {
    NodeGroup& group = draft.group;
    group.planned = true;
    group.region = region_in(resource["arn"], resource["region"].text(region_));
    // Resources that differ only by an index may share the start of a name.
    if (!names_.insert(group.name).second) group.name = in_.symbol(resource.address());
    for (const Resource& tag : by_type_["aws_autoscaling_group_tag"]) {
      const Field target = tag["autoscaling_group_name"];
      const bool is_its =
          target ? target.text() == group.scaling_group
                 : contains(referred_to(tag, tag.expressions["autoscaling_group_name"], resource.source["type"].str()),
                            &resource);
      if (is_its) group.tags[block(tag["tag"])["key"].str()] = block(tag["tag"])["value"].str();
    }
    in_.group_drafts.groups.push_back(std::move(draft));
  }

  Decoder& in_;
  std::map<std::string, std::deque<Resource>> by_type_;
  std::set<Symbol> names_;
  std::string region_;
};

}  // namespace

bool read_terraform(Decoder& in, const Field& root) {
  if (root["terraform_version"] && !root["format_version"])
    root["terraform_version"].reject(
        "is that of a state file, whose form is Terraform's own; give the output of `terraform show -json`");
  if (root["format_version"]) TerraformReader(in, root).run();
  return static_cast<bool>(root["format_version"]);
}

}  // namespace sim::detail
