#include <algorithm>
#include <set>
#include <unordered_set>

#include "sim/io/read.hpp"

#include "io/files.hpp"
#include "io/kinds.hpp"
#include "io/kinds/readers.hpp"

namespace sim {
namespace {

using namespace detail;

/// The pods of a deleted node go with it. Those that a controller owns come back, without a node.
void unbind_from(const std::unordered_set<Symbol>& deleted_nodes, Snapshot& snapshot, Warnings& warnings) {
  std::erase_if(snapshot.pods, [&](const Pod& pod) {
    if (!deleted_nodes.contains(pod.node)) return false;
    if (pod.active() && pod.owner.kind == WorkloadKind::None)
      warnings.add("pods without a controller are lost with their node", "Pod " + pod.full_name());
    return !pod.active() ||
           contains(std::array{WorkloadKind::None, WorkloadKind::DaemonSet, WorkloadKind::Node}, pod.owner.kind);
  });
  for (Pod& pod : snapshot.pods) {
    if (!deleted_nodes.contains(pod.node)) continue;
    pod.node = {};
    pod.started.reset();
    pod.ready = pod.unschedulable = false;
  }
}

/// During a migration, an old object and its successor have the same name.
template <class Object>
void drop_namesakes(std::vector<Object>& objects, std::string_view kinds, Warnings& warnings) {
  std::set<Symbol> seen;
  std::erase_if(objects, [&](const Object& object) {
    if (seen.insert(object.name).second) return false;
    warnings.add(fmt::format("{} have the same name, and only the newer kind counts", kinds), object.name.str());
    return true;
  });
}

void cross_check(Decoder& in) {
  Snapshot& snapshot = in.snapshot;
  for (Node& node : snapshot.nodes) node.attach_limits = std::move(in.attach_limits[node.name]);
  drop_namesakes(snapshot.pools, "a NodePool and a Provisioner", in.warnings);
  drop_namesakes(snapshot.node_classes, "an EC2NodeClass and an AWSNodeTemplate", in.warnings);
  if (in.expects_pods && snapshot.pods.empty()) {
    in.warnings.add(
        "the inputs have running workloads but no Pods, so every replica is placed afresh; add pods to the dump");
  }
  if (!in.cni_settings.empty() && !snapshot.account.subnets.empty()) {
    in.warnings.add(fmt::format("the VPC CNI sets {}, but subnet addresses are counted as its defaults would take them",
                                list_some(in.cni_settings)));
  }
}

Snapshot decode(ObjectStore& store, const ReadOptions& options, Warnings& warnings) {
  for (const auto& patch : options.patches) store.patch(patch);
  for (const std::string& deletion : options.deletions) store.remove(deletion);

  Snapshot snapshot;
  Decoder in(snapshot, warnings);
  std::unordered_set<Symbol> deleted_nodes;
  snapshot.pods.reserve(static_cast<std::size_t>(std::ranges::count(store.objects(), "Pod", &RawObject::kind_name)));
  auto objects = map_to_vector(store.objects(), [](const RawObject& object) { return &object; });
  std::stable_partition(objects.begin(), objects.end(), [](const RawObject* each) {
    return each->kind_name != "Provisioner" && each->kind_name != "AWSNodeTemplate";
  });
  for (const RawObject* object : objects) {
    snapshot.now = std::max(snapshot.now, object->latest);
    if (object->deleted) {
      if (object->kind_name == "Node") deleted_nodes.insert(in.symbol(object->name));
    } else if (object->kind != nullptr) {
      object->kind->read(in, in.open(*object));
    } else {
      (object->kind_name.empty() ? read_aws_output : skip_object)(in, in.open(*object));
    }
  }
  if (!deleted_nodes.empty()) unbind_from(deleted_nodes, snapshot, warnings);
  cross_check(in);
  snapshot.now = options.now.value_or(snapshot.now);
  warnings.append_to(snapshot.warnings);
  return snapshot;
}

/// `us-east-1` for `us-east-1a`, and for the Local Zone `us-east-1-bos-1a`.
std::optional<std::string> region_of_zone(Symbol zone) {
  const std::string_view name = zone.text();
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos || std::count(name.begin(), name.begin() + digit, '-') < 2) return std::nullopt;
  return std::string(name.substr(0, digit + 1));
}

}  // namespace

Snapshot read_snapshot(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options) {
  Warnings warnings;
  ObjectStore store(warnings, options.threads);
  for (const std::filesystem::path& input : inputs) {
    std::error_code reported_on_reading;
    const bool folder = std::filesystem::is_directory(input, reported_on_reading);
    for (const auto& file : folder ? list_folder(input, warnings) : std::vector{input})
      store.add_file(display_name(file), read_file(file), folder);
  }
  return decode(store, options, warnings);
}

Snapshot parse_snapshot(const std::vector<std::string>& texts, const ReadOptions& options) {
  Warnings warnings;
  ObjectStore store(warnings, options.threads);
  for (std::size_t i = 0; i < texts.size(); ++i) store.add_file(fmt::format("input {}", i + 1), texts[i]);
  return decode(store, options, warnings);
}

std::optional<std::string> region_of(const Snapshot& snapshot) {
  std::vector<Symbol> zones;
  for (const Node& node : snapshot.nodes) {
    if (node.labels.contains(label::region)) return node.labels.get(label::region).str();
    zones.push_back(node.labels.get(label::zone));
  }
  for (const NodeClass& node_class : snapshot.node_classes)
    append(zones, map_to_vector(node_class.subnets, &NodeClass::Subnet::zone));
  append(zones, map_to_vector(snapshot.account.subnets, &Subnet::zone));
  for (const NodePool& pool : snapshot.pools) {
    if (const Requirement* named = pool.requirements.find(label::zone)) append(zones, named->values());
  }
  for (const Symbol zone : zones) {
    if (auto region = region_of_zone(zone)) return region;
  }
  return std::nullopt;
}

}  // namespace sim
