#include "io/object_store.hpp"

#include <algorithm>
#include <map>

#include "sim/base/nearest.hpp"
#include "sim/base/parallel.hpp"
#include "sim/detail/cluster/owners.hpp"

#include "io/field.hpp"
#include "io/validation/tree.hpp"

namespace sim::detail {
namespace {

std::string key_of(std::string_view kind, std::string_view ns, std::string_view name) {
  return std::string(kind).append("/").append(ns).append("/").append(name);
}

Time latest_time(const Field& root) {
  Time latest = root["metadata"]["creationTimestamp"].time().value_or(Time{});
  for (const Field& condition : root["status"]["conditions"].items()) {
    for (const char* key : {"lastTransitionTime", "lastHeartbeatTime"})
      latest = std::max(latest, condition[key].time().value_or(Time{}));
  }
  return latest;
}

/// Rejects a misspelt Scenario, which would otherwise be skipped like any kind that is not modelled.
bool is_scenario(const Field& root, std::string_view kind) {
  const std::string_view version = root["apiVersion"].text();
  const bool ours = version.starts_with("provsim");
  if (ours ? edit_distance(lower_case(kind.substr(0, 20)), "scenario") > 2 : kind != "Scenario" || !version.empty())
    return false;
  if (kind != "Scenario") root["kind"].reject("is not a kind; write Scenario");
  if (version != "provsim/v1") root["apiVersion"].reject("should be provsim/v1 in a Scenario");
  return true;
}

RawObject identify(Document& document, const JsonFile& file, const JsonObject& text, std::size_t position,
                   std::string_view ns) {
  const Field root = document.parse(file, text.text);
  RawObject object{.file = &file, .json = text.text, .kind_name = std::string(root["kind"].text(text.list_kind))};
  // A chart's values often choose between `kind: Deployment` and `kind: DaemonSet` at their top.
  if (contains(std::array{"Deployment", "DaemonSet", "StatefulSet"}, root["kind"].text()) && !root["apiVersion"] &&
      !root["metadata"] && !root["spec"])
    object.kind_name.clear();
  if (object.kind_name.empty() && root["metadata"].is_object())
    document.name_object("object", {}, root["metadata"]["name"].text());
  if (object.kind_name.empty() && root["metadata"]) root["kind"].reject("is missing; add it");
  if (object.kind_name.empty() || object.kind_name.ends_with("List")) return object;

  document.name_object(fmt::format("{} number {}", object.kind_name, position + 1), {}, {});
  const Field metadata = root["metadata"];
  object.kind = find_kind(root["apiVersion"].text(text.list_api_version), object.kind_name);
  object.name = metadata["name"].text();
  object.is_scenario = object.kind == nullptr && is_scenario(root, object.kind_name);
  if (object.kind == nullptr || object.kind->namespaced) object.ns = metadata["namespace"].text();
  if (object.ns.empty() && (object.kind == nullptr || object.kind->namespaced)) object.ns = ns;
  if (object.kind == nullptr) return object;
  if (object.name.empty() && object.kind_name == "KubeSchedulerConfiguration")
    object.name = std::to_string(position + 1);
  if (object.name.empty()) {
    if (!metadata["generateName"]) metadata["name"].required().reject("is empty; give the object a name");
    object.name = metadata["generateName"].text();
    object.has_generated_name = true;
  }
  if (object.name.find("{{") != std::string::npos)
    metadata["name"].reject("is from a Helm template; render it first with `helm template`");
  if (object.kind->namespaced && object.ns.empty()) object.ns = "default";
  document.name_object(object.kind_name, object.ns, object.name);
  object.latest = latest_time(root);
  return object;
}

Tree merged(Tree object, const Tree& patch) {
  object.merge_patch(patch);
  return object;
}

/// What `kubectl apply` leaves as it is: whatever the server wrote, and fields that a controller fills in if the
/// manifest leaves them out.
void keep_server_fields(const Tree& earlier, Tree& later) {
  const auto keep = [&](const char* path, bool always) {
    const Tree::json_pointer pointer(path);
    const Tree::json_pointer parent = pointer.parent_pointer();
    if (!earlier.contains(pointer) || !later.contains(parent) || !later[parent].is_object()) return;
    if (always || later[pointer].is_null()) later[pointer] = earlier[pointer];
  };
  for (const char* path : {"/status", "/metadata/uid", "/metadata/creationTimestamp"}) keep(path, true);
  for (const char* path :
       {"/metadata/ownerReferences", "/metadata/deletionTimestamp", "/spec/replicas", "/spec/nodeName",
        "/spec/priority", "/spec/providerID", "/spec/volumeName", "/spec/storageClassName", "/spec/claimRef"}) {
    keep(path, false);
  }
}

std::vector<RawObject> identify_all(const JsonFile& file, const std::vector<JsonObject>& texts, std::size_t position,
                                    unsigned threads, std::string_view ns, int depth) {
  if (depth > 4) refuse("{}: it has lists within lists more than four deep; flatten them", file.name());
  std::vector<RawObject> found(texts.size());
  parallel_runs(texts.size(), 2000, threads, [&](std::size_t begin, std::size_t end) {
    Document document;
    for (std::size_t i = begin; i < end; ++i) found[i] = identify(document, file, texts[i], position + i, ns);
  });
  const auto is_list = [](const RawObject& object) { return object.kind_name.ends_with("List"); };
  if (std::ranges::none_of(found, is_list)) return found;
  std::vector<RawObject> flat;
  for (RawObject& object : found) {
    if (is_list(object)) {
      append(flat, identify_all(file, file.objects_in(object.json), position + flat.size(), threads, ns, depth + 1));
    } else {
      flat.push_back(std::move(object));
    }
  }
  return flat;
}

}  // namespace

std::vector<RawObject> identify_objects(const JsonFile& file, std::size_t position, unsigned threads,
                                        std::string_view ns) {
  return identify_all(file, file.objects(), position, threads, ns, 0);
}

void complete_generated_names(std::vector<RawObject>& objects, std::size_t earlier) {
  std::multimap<std::string_view, RawObject*> by_text;
  for (RawObject& object : objects) {
    if (object.has_generated_name) by_text.emplace(trim(object.json, ", \t\r\n"), &object);
  }
  std::size_t number = earlier + objects.size() - by_text.size();
  for (const auto& [text, object] : by_text) object->name += std::to_string(number++);
}

void ObjectStore::add_all(std::vector<RawObject> objects) {
  complete_generated_names(objects, objects_.size());
  objects_.reserve(objects_.size() + objects.size());
  by_key_.reserve(objects_.capacity());
  for (RawObject& object : objects) add(std::move(object));
}

void ObjectStore::add(RawObject object) {
  if (object.kind != nullptr) {
    const auto [entry, added] = by_key_.try_emplace(key_of(object.kind_name, object.ns, object.name), objects_.size());
    if (!added) {
      RawObject& earlier = objects_[entry->second];
      Tree later = Tree::parse(object.json);
      const Tree before = Tree::parse(earlier.json);
      if (earlier.from_folder && object.from_folder && !before["metadata"].contains("uid") &&
          before.value("spec", Tree()) != later.value("spec", Tree())) {
        warnings_.add("two files define the same object, and the later counts",
                      fmt::format("{} {} in {}", object.kind_name, object.name, object.file->name()), Effect::Likely);
      }
      // The kubelet and controllers write all of a Node, so a manifest for one is merged into it.
      if (object.kind_name == "Node" && !later["metadata"].contains("uid")) later = merged(before, later);
      keep_server_fields(before, later);
      return rewrite(earlier, object.file->name(), later.dump());
    }
  }
  objects_.push_back(std::move(object));
}

RawObject ObjectStore::apply(RawObject object) {
  if (object.kind == nullptr) return object;
  const std::string key = key_of(object.kind_name, object.ns, object.name);
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) {
    objects_[earlier->second].original = {};
    if (objects_[earlier->second].deleted) by_key_.erase(earlier);
  }
  add(std::move(object));
  return objects_[by_key_.at(key)];
}

void ObjectStore::rewrite(RawObject& object, const std::string& file, std::string json) {
  if (object.original.empty()) object.original = object.json;
  object.file = &files_.emplace_back(file, std::move(json), warnings_);
  object.json = object.file->text();
}

void ObjectStore::revise(const RawObject& object, const std::string& file, std::string original, std::string json) {
  RawObject& own = objects_[by_key_.at(key_of(object.kind_name, object.ns, object.name))];
  own.original = files_.emplace_back(file, std::move(original), warnings_).text();
  rewrite(own, file, std::move(json));
}

RawObject& ObjectStore::find(std::string_view kind_name, std::string_view ns, std::string_view name,
                             std::string_view action) {
  const Kind* kind = find_kind_by_alias(kind_name);
  if (kind == nullptr)
    refuse("{}: {} is not a kind that is read; write one such as Deployment, Node or NodePool", action, kind_name);
  if (kind->namespaced && ns.empty()) ns = "default";
  const auto found = by_key_.find(key_of(kind->name, kind->namespaced ? ns : "", name));
  if (found != by_key_.end()) return objects_[found->second];
  const std::vector<std::string> present = names_of(*kind);
  refuse("{}: {} {}{}{} is not in the inputs, which have {}", action, kind->name, ns, ns.empty() ? "" : "/", name,
         present.empty() ? "none" : list_some(present, 6));
}

std::vector<const RawObject*> ObjectStore::list(std::string_view kind, std::string_view ns) const {
  std::map<std::string_view, const RawObject*> by_name;
  for (const RawObject& object : objects_) {
    if (object.kind != nullptr && object.kind_name == kind && object.ns == ns && !object.deleted)
      by_name[object.name] = &object;
  }
  return map_to_vector(by_name, [](const auto& entry) { return entry.second; });
}

const RawObject* ObjectStore::get(std::string_view kind, std::string_view ns, std::string_view name) const {
  const auto found = by_key_.find(key_of(kind, ns, name));
  return found != by_key_.end() && !objects_[found->second].deleted ? &objects_[found->second] : nullptr;
}

std::vector<std::string> ObjectStore::names_of(const Kind& kind) const {
  std::vector<std::string> names;
  for (const RawObject& object : objects_) {
    if (object.kind == &kind && !object.deleted)
      names.push_back(object.ns.empty() ? object.name : object.ns + "/" + object.name);
  }
  return names;
}

void ObjectStore::patch(const JsonFile& file) {
  Document document;
  for (const JsonObject& text : file.objects()) {
    const Field root = document.parse(file, text.text);
    for (const Field& entry : root["mergePatch"] ? std::vector{root} : root["patches"].required().items()) {
      if (const std::string kind = entry["kind"].str(); kind == "NodeGroup" || kind == "ClusterAutoscalerSettings") {
        RawObject& patch =
            group_patches_.emplace_back(RawObject{.kind_name = kind, .name = entry["name"].required().str()});
        rewrite(patch, file.name(), entry["mergePatch"].required().json());
        continue;
      }
      if (entry["mergePatch"]["apiVersion"] &&
          get(entry["kind"].text(), entry["namespace"].text(), entry["name"].text()) == nullptr) {
        // A whole manifest creates the object.
        const JsonFile& manifest = files_.emplace_back(file.name(), entry["mergePatch"].json(), warnings_);
        add_all(identify_objects(manifest, objects_.size(), 1));
        continue;
      }
      RawObject& target = find(entry["kind"].required().text(), entry["namespace"].text(),
                               entry["name"].required().text(), file.name());
      if (!entry["mergePatch"].required().is_object())
        entry["mergePatch"].reject("should be a mapping, as `kubectl patch --type merge` takes it");
      rewrite(target, file.name(), merged(Tree::parse(target.json), Tree::parse(entry["mergePatch"].json())).dump());
    }
  }
}

void ObjectStore::remove(std::string_view reference) {
  const auto parts = split(reference, "/");
  const std::string action = fmt::format("cannot delete {}", reference);
  if (parts.size() != 2 && parts.size() != 3) throw InputError(action + ": write KIND/NAME or KIND/NAMESPACE/NAME");
  // A recording has no custom resource, but the workloads that stand for it.
  const Kind* kind = find_kind_by_alias(parts.front());
  if (kind != nullptr && kind->name == "NodeGroup") {
    group_deletions_.emplace_back(parts.back());
    return;
  }
  if (kind != nullptr && kind->is_operated &&
      remove(kind->name, parts.size() == 3 ? parts[1] : "default", parts.back()))
    return;
  const RawObject& object = find(parts.front(), parts.size() == 3 ? parts[1] : "", parts.back(), action);
  remove(object.kind_name, object.ns, object.name);
}

bool ObjectStore::remove(std::string_view kind, std::string_view ns, std::string_view name) {
  link_dependents();
  std::vector<std::string> open{key_of(kind, ns, name)};
  const auto named = by_key_.find(open.front());
  bool any = named != by_key_.end() && !std::exchange(objects_[named->second].deleted, true);
  while (!open.empty()) {
    const auto owned = dependents_.extract(open.back());
    open.pop_back();
    if (owned.empty()) continue;
    for (const std::size_t dependent : owned.mapped()) {
      RawObject& object = objects_[dependent];
      if (std::exchange(object.deleted, true)) continue;
      any = true;
      open.push_back(key_of(object.kind_name, object.ns, object.name));
      if (const auto alias = aliases_.find(dependent); alias != aliases_.end()) open.push_back(alias->second);
    }
  }
  return any;
}

/// An object goes with its owner or its namespace. Karpenter also ties a pool to its claims, and a claim and its node
/// to each other.
void ObjectStore::link_dependents() {
  Document document;
  for (; linked_ < objects_.size(); ++linked_) {
    const RawObject& object = objects_[linked_];
    if (object.kind == nullptr) continue;
    const auto goes_with = [&](std::string_view kind, std::string_view ns, std::string_view name, bool mutual = false) {
      const std::string key = key_of(kind, ns, name);
      dependents_[key].push_back(linked_);
      if (const auto owner = mutual ? by_key_.find(key) : by_key_.end(); owner != by_key_.end())
        dependents_[key_of(object.kind_name, object.ns, object.name)].push_back(owner->second);
    };
    const Field root = document.parse(*object.file, object.json);
    document.name_object(object.kind_name, object.ns, object.name);
    goes_with("Namespace", "", object.ns);
    for (const Field& owner : root["metadata"]["ownerReferences"].items()) {
      const std::string_view kind = owner["kind"].text();
      const std::string_view name = owner["name"].text();
      goes_with(kind, object.ns, name);
      if (kind != "ReplicaSet" || get(kind, object.ns, name) != nullptr) continue;
      const bool is_of_a_rollout = static_cast<bool>(root["metadata"]["labels"][label::rollout_hash.text()]);
      goes_with(is_of_a_rollout ? "Rollout" : "Deployment", object.ns, deployment_name_of(name));
    }
    if (const Field custom = root["status"]["provsim"]; custom["customKind"]) {
      const std::string_view kind = split(custom["customKind"].text(), ".").front();
      goes_with(kind, object.ns, custom["name"].text());
      aliases_[linked_] = key_of(kind, object.ns, custom["name"].text());
    }
    if (object.kind_name == "NodeClaim" || object.kind_name == "Machine") {
      goes_with("NodePool", "", root["metadata"]["labels"]["karpenter.sh/nodepool"].text());
      goes_with("Node", "", root["status"]["nodeName"].text(), true);
    }
  }
}

}  // namespace sim::detail
