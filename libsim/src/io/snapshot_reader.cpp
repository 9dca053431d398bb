#include "io/snapshot_reader.hpp"

#include <algorithm>
#include <set>

#include "sim/detail/cluster/named_zones.hpp"
#include "sim/detail/rules/taints.hpp"
#include "sim/detail/workloads/displacement.hpp"

#include "control/cluster_autoscaler/discovery.hpp"
#include "io/files.hpp"
#include "io/groups/readers.hpp"
#include "io/kinds/readers.hpp"
#include "io/placeholders.hpp"

namespace sim {
namespace {

using namespace detail;

/// A pod loses a node that is deleted, or that gets a NoExecute taint. If a controller owns it, it comes back unbound.
void displace_pods(Decoder& in, const std::set<Symbol>& deleted_nodes, std::set<Symbol>& shrunk_namespaces) {
  if (deleted_nodes.empty() && in.retainted.empty()) return;
  std::map<Symbol, std::vector<Taint>> evicting;
  for (const Node& node : in.snapshot.nodes) {
    if (!in.retainted.contains(node.name)) continue;
    std::ranges::copy_if(node.taints, std::back_inserter(evicting[node.name]),
                         [](const Taint& taint) { return taint.effect == TaintEffect::NoExecute; });
  }
  const auto is_displaced = [&](const Pod& pod) {
    return deleted_nodes.contains(pod.node) ||
           (evicting.contains(pod.node) && !tolerates_all(pod.spec->tolerations, evicting[pod.node]));
  };
  for (const Pod& pod : workloads::displace(in.snapshot.pods, is_displaced)) {
    if (workloads::is_lost(pod))
      in.warnings.add("pods without a controller are lost with their node", "Pod " + pod.full_name());
    shrunk_namespaces.insert(pod.ns);
  }
}

/// Returns the names of the group's nodes, which go with it.
std::set<Symbol> delete_group(Snapshot& snapshot, const std::string& name) {
  std::set<Symbol> nodes = autoscaler::nodes_of_group(snapshot, name);
  if (nodes.empty() && find_group(snapshot.node_groups, name) == nullptr) {
    refuse("cannot delete node group {}: it is not in the inputs, which have {}", name,
           snapshot.node_groups.empty() ? "none" : list_some(map_to_vector(snapshot.node_groups, &NodeGroup::name), 6));
  }
  autoscaler::forget_group(snapshot, name);
  std::erase_if(snapshot.nodes, [&](const Node& node) { return nodes.contains(node.name); });
  snapshot.edited = true;
  return nodes;
}

/// Compares each group that a scenario applies with its latest version.
void note_group_edits(Decoder& in) {
  for (NodeGroup& group : in.snapshot.node_groups) {
    const NodeGroup* before = find_group(in.applied_groups, group.name.text());
    if (before == nullptr) before = find_group(in.start->node_groups, group.name.text());
    if (before != nullptr) group.edited_field = outdating_field(*before, group);
    // Neither a configuration file nor EKS shows all the tags that the Auto Scaling group has.
    if (before != nullptr && (group.planned ? before->planned : !group.managed))
      group.dropped_tags = dropped_tags(*before, group);
    in.applied_groups.insert(in.applied_groups.begin(), group);
  }
}

/// Keeps the first object of each name. During a migration, an old Karpenter kind and its successor share names.
template <class Object>
void drop_duplicate_names(std::vector<Object>& objects, std::string_view kinds, Warnings& warnings) {
  std::set<Symbol> seen;
  std::erase_if(objects, [&](const Object& object) {
    if (seen.insert(object.name).second) return false;
    warnings.add(fmt::format("{} have the same name, and only the newer kind counts", kinds), object.name.str());
    return true;
  });
}

/// A dump made for a ticket often has only a Pending pod and the NodePools. The status of a pool is then all that shows
/// how much of its limits is used.
void find_unseen_usage(Decoder& in, bool has_deleted_nodes) {
  Snapshot& snapshot = in.snapshot;
  const bool lacks_nodes = snapshot.nodes.empty() && snapshot.node_claims.empty() && !has_deleted_nodes &&
                           std::ranges::any_of(snapshot.pods, &Pod::unschedulable);
  for (NodePool& pool : snapshot.pools) {
    if (!lacks_nodes || pool.unseen_usage.get(resource::cpu) == 0) pool.unseen_usage = {};
    if (pool.unseen_usage.empty()) continue;
    in.warnings.add(
        "the status of a pool shows nodes that are not in the inputs; they count against its limits, but take no pods; "
        "add the output of `kubectl get nodes,nodeclaims -o json`",
        "NodePool " + pool.name.str(), Effect::Likely);
  }
}

void cross_check(Decoder& in) {
  Snapshot& snapshot = in.snapshot;
  for (Node& node : snapshot.nodes) node.attach_limits = in.attach_limits[node.name];
  drop_duplicate_names(snapshot.pools, "a NodePool and a Provisioner", in.warnings);
  drop_duplicate_names(snapshot.node_classes, "an EC2NodeClass and an AWSNodeTemplate", in.warnings);
  for (const std::string& scheduler : in.configured_schedulers) {
    if (snapshot.scheduler.profiles.empty())
      in.warnings.add("kube-scheduler has a configuration file; add it to the inputs, or the default profile is used",
                      scheduler);
  }
  const Account& account = snapshot.account;
  if (account.cni.custom_networking && account.cni.custom_subnets.empty() && !account.subnets.empty()) {
    in.warnings.add(
        "the VPC CNI uses custom networking, and pods are taken to find addresses; add the output of `kubectl get "
        "eniconfigs -o json`");
  }
}

/// `helm template` prints every hook of a chart, but installing it creates none that is for a test, a rollback or a
/// deletion. Nor does a sync of Argo CD that succeeds create all of its own.
bool is_unused_hook(const Field& metadata) {
  if (const Field phases = metadata["annotations"]["argocd.argoproj.io/hook"]) {
    return std::ranges::none_of(split(phases.text(), ","),
                                [](std::string_view each) { return trim(each).ends_with("Sync"); });
  }
  const std::string_view hooks = metadata["annotations"]["helm.sh/hook"].text();
  return !hooks.empty() && hooks.find("-install") == std::string_view::npos &&
         hooks.find("-upgrade") == std::string_view::npos;
}

void decode_object(Decoder& in, const RawObject& object, Reader read) {
  const Field root = in.open(object);
  if (object.kind != nullptr) {
    const Field metadata = root["metadata"];
    const bool is_manifest = !metadata["uid"];
    if (is_manifest && is_unused_hook(metadata)) return;
    // A repository may hold an object that someone has exported from a cluster.
    in.has_dump |=
        !is_manifest && (!object.from_folder || contains(std::array{"Pod", "NodePool", "NodeClaim"}, object.kind_name));
  }
  if (object.kind != nullptr && root["spec"]) root.expect_only("apiVersion kind metadata spec status");
  read(in, root);
  in.snapshot.edited = in.snapshot.edited || in.changed(object.kind_name == "StorageClass" ? "" : "/spec");
}

/// A workload of a folder that cannot be read is left out, like a file that cannot be parsed. Without any other kind
/// of object, the answer for the rest would be wrong.
void decode_or_omit(Decoder& in, const RawObject& object, Reader read) try {
  decode_object(in, object, read);
} catch (const MissingVariable&) {
  throw;
} catch (const InputError& error) {
  const bool makes_pods =
      read == read_pod || read == read_workload || (object.kind != nullptr && object.kind->is_operated);
  if (!object.from_folder || !makes_pods || in.open(object)["metadata"]["uid"]) throw;
  in.omit(error.what());
}

void decode_objects(Decoder& in, const std::vector<RawObject>& objects) {
  std::vector<const RawObject*> canonical = in_canonical_order(objects);
  std::vector<MissingVariable> missing;
  for (const RawObject* object : canonical) {
    const Reader read = object->kind != nullptr ? object->kind->read : skip_object;
    try {
      if (read != nullptr && !object->kind_name.empty()) decode_or_omit(in, *object, read);
    } catch (const MissingVariable& error) {
      if (find_named(missing, error.name) == nullptr) missing.push_back(error);
    }
  }
  if (!missing.empty()) {
    const auto others = map_to_vector(std::span(missing).subspan(1), &MissingVariable::name);
    refuse("{}{}{}", missing.front().what(), others.empty() ? "" : ", and likewise ", list_some(others, 12));
  }
  for (const RawObject* object : in_override_order(std::move(canonical)))
    decode_object(in, *object, object->kind != nullptr ? object->kind->read_settings : read_aws_output);
}

/// The newest time that the inputs from `first_input` on mention.
Time latest_time_from(const std::vector<RawObject>& objects, std::size_t first_input) {
  Time latest;
  for (const RawObject& object : objects) {
    if (object.input >= first_input) latest = std::max(latest, object.latest);
  }
  return latest;
}

/// `us-east-1` for `us-east-1a`, and for the Local Zone `us-east-1-bos-1a`.
std::optional<std::string> region_of_zone(Symbol zone) {
  const std::string_view name = zone.text();
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos || std::count(name.begin(), name.begin() + digit, '-') < 2) return std::nullopt;
  return std::string(name.substr(0, digit + 1));
}

/// Warns of kinds that the objects refer to and the inputs have none of, with the command that fetches each.
void warn_of_missing_kinds(Decoder& in, const ObjectStore& store) {
  const Snapshot& snapshot = in.snapshot;
  const auto expect = [&](bool is_referred_to, std::string_view kind, std::string_view harm, std::string_view words) {
    if (!is_referred_to || std::ranges::count(store.objects(), kind, &RawObject::kind_name) > 0) return;
    in.warnings.add(
        fmt::format("the inputs have no {}, so {}; add the output of `kubectl get {} -o json`", kind, harm, words),
        Effect::Likely);
  };
  const auto any = [](const auto& objects, auto refers) { return std::ranges::any_of(objects, refers); };

  expect(in.expects_pods, "Pod", "every replica of the running workloads is placed afresh", "pods -A");
  expect(any(snapshot.pods, [](const Pod& pod) { return pod.admitted && !pod.claims.empty(); }),
         "PersistentVolumeClaim", "pods with volumes can be placed nowhere", "pvc -A");
  expect(any(snapshot.claims, [](const Claim& claim) { return claim.bind_completed; }), "PersistentVolume",
         "pods with bound claims can be placed nowhere", "pv");
  expect(snapshot.storage_classes.empty() &&
             any(snapshot.claims, [](const Claim& claim) { return !claim.storage_class.value_or(Symbol{}).empty(); }),
         "StorageClass", "no new volume can be made", "storageclasses");
  expect(!snapshot.node_claims.empty() && snapshot.pools.empty(), "NodePool", "Karpenter adds and removes no node",
         "nodepools,ec2nodeclasses");
}

}  // namespace

void detail::decode_store(Decoder& in, ObjectStore& store, const ReadOptions& options) {
  for (const auto& patch : options.patches) store.patch(read_json_file(patch, in.warnings));
  for (const std::string& text : options.patch_texts) store.patch(JsonFile("the patches", text, in.warnings));
  for (const std::string& deletion : options.deletions) store.remove(deletion);

  in.store = &store;
  Snapshot& snapshot = in.snapshot;
  std::set<Symbol> deleted_nodes;
  std::set<Symbol> shrunk_namespaces;  // namespaces that have lost objects since their quotas' status was written
  snapshot.pods.reserve(static_cast<std::size_t>(std::ranges::count(store.objects(), "Pod", &RawObject::kind_name)));
  snapshot.now = latest_time_from(store.objects(), 0);
  snapshot.edited |= !options.patches.empty() || !options.patch_texts.empty();
  const auto has = [&](std::string_view kind) {
    return std::ranges::count(store.objects(), kind, &RawObject::kind_name) > 0;
  };
  in.has_old_labels = !has("NodePool") || has("Provisioner");
  decode_objects(in, store.objects());
  for (const RawObject& object : store.objects()) {
    // A Recording has set the clock, and only a later input moves it on.
    if (object.kind != nullptr && object.kind_name == "Recording")
      snapshot.now = std::max(snapshot.now, latest_time_from(store.objects(), object.input + 1));
    if (!object.deleted) continue;
    snapshot.edited = true;
    // Its pods may hang from objects that are not read, so its roles are scaled to nothing.
    if (object.kind != nullptr && object.kind->is_operated) object.kind->read(in, in.open(object));
    // A name that no other object mentions has no symbol, and needs none.
    if (const auto node = snapshot.symbols.find(object.name); node && object.kind_name == "Node")
      deleted_nodes.insert(*node);
    if (const auto ns = snapshot.symbols.find(object.ns)) shrunk_namespaces.insert(*ns);
  }
  for (const RawObject& patch : store.group_patches())
    (patch.kind_name == "NodeGroup" ? read_group_patch : read_autoscaler_settings)(in, in.open(patch));
  assemble_groups(in);
  for (const std::string& name : store.group_deletions()) deleted_nodes.merge(delete_group(snapshot, name));
  displace_pods(in, deleted_nodes, shrunk_namespaces);
  for (ResourceQuota& quota : snapshot.quotas) {
    if (shrunk_namespaces.contains(quota.ns)) quota.used = {};
  }
  in.known_subnets = snapshot.account.subnets;
  reselect_subnets(in);
  add_default_auto_class(in);
  settle_roles(in);
  adopt_orphans(snapshot);
  apply_fargate_profiles(in);
  if (in.is_settled_manifests || (!in.has_dump && snapshot.nodes.empty())) assume_usual_objects(in);
  find_unseen_usage(in, !deleted_nodes.empty());
  cross_check(in);
  warn_of_missing_kinds(in, store);
  sort_lists(snapshot);
  snapshot.now = options.now.value_or(snapshot.now);
  check_commitments(in);
}

Snapshot detail::decode_applied(Decoder& in, const std::vector<RawObject>& objects) {
  in.group_drafts = {};
  decode_objects(in, objects);
  if (!in.group_drafts.groups.empty()) assemble_groups(in);
  note_group_edits(in);
  reselect_subnets(in);
  settle_applied_roles(in);
  apply_fargate_profiles(in);
  for (Node& node : in.snapshot.nodes) node.attach_limits = in.attach_limits[node.name];
  for (NodePool& pool : in.snapshot.pools) pool.unseen_usage = {};
  sort_lists(in.snapshot);
  return take_snapshot(in);
}

Snapshot detail::take_snapshot(Decoder& in) {
  Snapshot taken = std::exchange(in.snapshot, {});
  std::swap(taken.symbols, in.snapshot.symbols);
  return taken;
}

std::optional<std::string> region_of(const Snapshot& snapshot) {
  for (const Node& node : snapshot.nodes) {
    if (node.labels.contains(label::region)) return node.labels.get(label::region).str();
  }
  for (const NodeGroup& group : snapshot.node_groups) {
    if (!group.region.empty()) return group.region;
  }
  for (const Symbol zone : named_zones(snapshot)) {
    if (auto region = region_of_zone(zone)) return region;
  }
  return std::nullopt;
}

}  // namespace sim
