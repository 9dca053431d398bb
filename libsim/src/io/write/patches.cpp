#include "sim/base/algorithm.hpp"
#include "sim/model/edits.hpp"

#include "io/kinds/writers.hpp"

namespace sim {
namespace {

using namespace detail;

/// One word for a POSIX shell.
std::string shell_word(const std::string& text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./=";
  if (text.find_first_not_of(plain) == std::string::npos) return text;
  return fmt::format("'{}'", fmt::join(split(text, "'"), R"('\'')"));
}

std::string as_ascii(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

Patch make_patch(std::string_view kind, Symbol ns, std::string_view name, const Json& body) {
  Patch patch{std::string(kind), ns.str(), std::string(name), as_ascii(body)};
  patch.command = fmt::format(
      "kubectl patch {}{} --type merge -p {}", shell_word(printable(lower_case(kind) + "/" + patch.name)),
      ns.empty() ? "" : " " + shell_word(printable("--namespace=" + patch.ns)), shell_word(patch.merge_patch));
  return patch;
}

/// The patch is the whole manifest, as the object does not exist yet.
Patch make_object(const Json& object) {
  const std::string manifest = as_ascii(object);
  return {object["kind"], object["metadata"].value("namespace", ""), object["metadata"]["name"], manifest,
          fmt::format("printf %s {} | kubectl apply -f -", shell_word(manifest))};
}

/// The priority is below that of any usual pod, and above the one under which Cluster Autoscaler ignores pods.
std::vector<Patch> make_spare_room(const SpareRoom& room) {
  Json priority = new_object("scheduling.k8s.io/v1", "PriorityClass", "spare-room");
  priority.update({{"value", -5}, {"preemptionPolicy", "Never"}});
  const Json labels{{spare_room_label, "true"}};
  Json pod = placement_json(room.placement);
  const Json container{
      {"name", "pause"},
      {"image", "registry.k8s.io/pause:3.10"},
      {"resources", {{"requests", amounts_json(Resources{.cpu = room.requests.cpu, .memory = room.requests.memory})}}}};
  pod.update({{"priorityClassName", "spare-room"},
              {"terminationGracePeriodSeconds", 0},
              {"containers", Json::array({container})}});
  Json deployment = new_object("apps/v1", "Deployment", "spare-room", value::default_name);
  deployment["spec"] = {{"replicas", room.replicas},
                        {"selector", {{"matchLabels", labels}}},
                        {"template", {{"metadata", {{"labels", labels}}}, {"spec", pod}}}};
  return {make_object(priority), make_object(deployment)};
}

/// A merge patch would have to restate the whole container, of which provsim keeps little.
Patch make_flag_patch(const std::vector<std::string>& flags, const std::optional<Workload>& deployment) {
  const std::string name = "deployment/" + (deployment ? deployment->name.str() : "cluster-autoscaler");
  const std::string ns = "--namespace=" + (deployment ? deployment->ns.str() : "kube-system");
  return {"ClusterAutoscalerSettings", "", "default", as_ascii({{"spec", {{"args", flags}}}}),
          fmt::format("kubectl edit {} {}  # and set {}", shell_word(printable(name)), shell_word(printable(ns)),
                      fmt::join(flags, " "))};
}

Patch make_group_patch(const GroupPatch& change, const NodeGroup& group) {
  Json body = Json::object();
  std::vector<std::string> commands;
  const auto option = [](std::string_view name, std::string_view value) {
    return shell_word(printable(fmt::format("--{}={}", name, value)));
  };
  const std::string scaling_group = group.scaling_group.empty() ? "ITS-AUTO-SCALING-GROUP" : group.scaling_group;
  if (change.max_size) {
    body["maxSize"] = *change.max_size;
    commands.push_back(group.managed
                           ? fmt::format("aws eks update-nodegroup-config {} {} --scaling-config maxSize={}",
                                         option("cluster-name", group.cluster.empty() ? "ITS-CLUSTER" : group.cluster),
                                         option("nodegroup-name", group.label_name.text()), *change.max_size)
                           : fmt::format("aws autoscaling update-auto-scaling-group {} --max-size {}",
                                         option("auto-scaling-group-name", scaling_group), *change.max_size));
  }
  if (!change.instance_types.empty()) {
    body["instanceTypes"] = change.instance_types;
    Json policy;
    for (const std::string& type : change.instance_types)
      policy["LaunchTemplate"]["Overrides"].push_back({{"InstanceType", type}});
    commands.push_back(fmt::format("aws autoscaling update-auto-scaling-group {} --mixed-instances-policy {}",
                                   option("auto-scaling-group-name", scaling_group), shell_word(as_ascii(policy))));
  }
  Json tags;
  for (const auto& [key, value] : change.tags) {
    body["tags"][key] = value;
    tags.push_back({{"ResourceId", scaling_group},
                    {"ResourceType", "auto-scaling-group"},
                    {"Key", key},
                    {"Value", value},
                    {"PropagateAtLaunch", false}});
  }
  if (!tags.empty()) commands.push_back("aws autoscaling create-or-update-tags --tags " + shell_word(as_ascii(tags)));
  return {"NodeGroup", "", change.name, as_ascii(body), fmt::format("{}", fmt::join(commands, " && "))};
}

/// The merge patch between two objects. A list is restated whole.
Json difference(const Json& before, const Json& after) {
  if (!before.is_object() || !after.is_object()) return after;
  Json patch = Json::object();
  for (const auto& [key, value] : after.items()) {
    if (!before.contains(key) || before[key] != value)
      patch[key] = before.contains(key) ? difference(before[key], value) : value;
  }
  for (const auto& [key, value] : before.items()) {
    if (!after.contains(key)) patch[key] = nullptr;
  }
  return patch;
}

Json settings_json(const NodePool& pool) {
  Json json = editable_part(pool);
  json["spec"].update({{"disruption", disruption_json(pool)}, {"weight", pool.weight}});
  return json;
}

std::vector<Patch> patches_for(const Edits& edits) {
  std::vector<Patch> patches;
  const auto add = [&](std::string_view kind, Symbol ns, std::string_view name, const auto& revision) {
    patches.push_back(
        make_patch(kind, ns, name, difference(editable_part(revision.before), editable_part(revision.after))));
  };
  for (const auto& [before, after] : edits.pools) {
    patches.push_back(make_patch(after.is_provisioner ? "Provisioner" : "NodePool", {}, after.name.text(),
                                 difference(settings_json(before), settings_json(after))));
  }
  for (const auto& each : edits.node_classes) {
    const NodeClass& edited = each.after;
    if (edited.is_auto()) {
      add("NodeClass", {}, edited.auto_name.text(), each);
    } else {
      add(edited.is_template ? "AWSNodeTemplate" : "EC2NodeClass", {}, edited.name.text(), each);
    }
  }
  for (const auto& each : edits.storage_classes) add("StorageClass", {}, each.after.name.text(), each);
  for (const auto& each : edits.workloads) {
    // Of the custom kinds, only a Rollout has its template where the built-in ones do.
    const Owner holder = each.after.template_source.name.empty() ? each.after.id() : each.after.template_source;
    if (!holder.is_custom() || holder.kind == WorkloadKind::Deployment)
      add(kind_name(holder), each.after.ns, holder.name.text(), each);
  }
  for (const auto& each : edits.nodes) add("Node", {}, each.after.name.text(), each);
  for (const auto& each : edits.volumes) add("PersistentVolume", {}, each.after.name.text(), each);
  for (const auto& each : edits.pods) add("Pod", each.after.ns, each.after.name, each);
  for (const auto& each : edits.scalers) add("HorizontalPodAutoscaler", each.after.ns, each.after.name.text(), each);
  for (const NodeOverlay& each : edits.new_overlays) patches.push_back(make_object(manifest_of(each)));
  if (edits.spare_room) append(patches, make_spare_room(*edits.spare_room));
  if (!edits.autoscaler_flags.empty()) patches.push_back(make_flag_patch(edits.autoscaler_flags, edits.autoscaler));
  for (const auto& [change, group] : edits.node_groups) patches.push_back(make_group_patch(change, group));
  return patches;
}

}  // namespace

std::vector<Patch> patches_of(const Fix& fix) { return fix.edits ? patches_for(*fix.edits) : std::vector<Patch>{}; }

std::vector<Patch> patches_of(const Settings& settings) {
  return settings.edits ? patches_for(*settings.edits) : std::vector<Patch>{};
}

Json detail::patches_json(const std::vector<Patch>& patches) {
  return map_to_vector(patches, [](const Patch& each) {
    return Json{{"kind", each.kind},
                {"namespace", each.ns},
                {"name", each.name},
                {"mergePatch", parse_json(each.merge_patch)},
                {"command", each.command}};
  });
}

}  // namespace sim
