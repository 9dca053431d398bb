#include "io/review/three_way.hpp"

#include "io/kinds/fingerprints.hpp"

namespace sim::detail {
namespace {

/// Below `depth`, a field that differs is replaced whole, since a recording may spell its parts otherwise.
void copy_edits(Tree& current, const Tree& base, const Tree& head, int depth) {
  if (base == head) return;
  if (depth == 0 || !current.is_object() || !base.is_object() || !head.is_object()) {
    current = head;
    return;
  }
  for (const auto& [key, value] : base.items()) {
    if (!head.contains(key)) current.erase(key);
  }
  for (const auto& [key, value] : head.items()) {
    if (value != value_at(base, {key})) copy_edits(current[key], value_at(base, {key}), value, depth - 1);
  }
}

bool has_fingerprints(const RawObject& object) {
  return contains(std::array{"NodePool", "EC2NodeClass", "NodeClass"}, object.kind_name);
}

/// A recording's fingerprints follow the edits. Where it has none, those of the base stand in.
void edit_fingerprints(const RawObject& current, const Manifest& base, const Manifest& head, Tree& before,
                       Tree& after) {
  Document document;
  const auto taken = [&](const RawObject& object) {
    return take_fingerprints(document.parse(*object.file, object.json));
  };
  Fingerprints of_base = taken(base.object);
  Fingerprints of_head = taken(head.object);
  const Field root = document.parse(*current.file, current.json);
  if (!root["status"]["provsim"]["recorded"].flag()) return;
  Fingerprints stored = fingerprints_of(root).value_or(of_base);
  const std::string key(fingerprint_annotation);
  before["metadata"]["annotations"][key] = fingerprints_text(stored);
  for (const auto& [field, digits] : of_base) of_head.try_emplace(field);
  for (const auto& [field, digits] : of_head) {
    if (digits != of_base[field]) stored[field] = digits;
  }
  after["metadata"]["annotations"][key] = fingerprints_text(stored);
}

}  // namespace

void apply_difference(ObjectStore& store, const RawObject& current, const Manifest& base, const Manifest& head) {
  Tree before = Tree::parse(current.json);
  Tree after = before;
  const bool is_same_version = value_at(before, {"apiVersion"}) == value_at(head.tree, {"apiVersion"});
  copy_edits(after, base.tree, head.tree, current.kind_name == "NodePool" ? 4 : 2);
  if (!is_same_version && head.tree.contains("spec")) {
    after["apiVersion"] = value_at(head.tree, {"apiVersion"});
    after["spec"] = head.tree["spec"];
  }
  // Applying a manifest without replicas is taken to leave them, as a server-side apply beside an HPA does.
  const Tree::json_pointer replicas("/spec/replicas");
  if (current.kind_name != "NodePool" && before.contains(replicas) && !after.contains(replicas))
    after[replicas] = before[replicas];
  // Any edit of a template replaces the pods, though provsim reads only part of it.
  const Tree::json_pointer pod_template("/spec/template");
  if (contains(std::array{"Deployment", "StatefulSet", "DaemonSet"}, current.kind_name) &&
      base.tree.value(pod_template, Tree()) != head.tree.value(pod_template, Tree()))
    after["status"]["provsim"]["outdatedSpec"] = before.value(pod_template / "spec", Tree());
  if (has_fingerprints(current)) edit_fingerprints(current, base, head, before, after);
  store.revise(current, head.object.file->name(), before.dump(), after.dump());
}

bool hides_drift(const RawObject& object) {
  Document document;
  return has_fingerprints(object) && !fingerprints_of(document.parse(*object.file, object.json));
}

}  // namespace sim::detail
