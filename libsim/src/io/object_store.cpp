#include "io/object_store.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "sim/base/error.hpp"
#include "sim/base/parallel.hpp"

#include "io/field.hpp"
#include "io/kinds.hpp"

namespace sim::detail {
namespace {

using Json = nlohmann::json;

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

RawObject identify(Document& document, const JsonFile& file, const JsonObject& text, std::size_t position) {
  const Field root = document.parse(file, text.text);
  RawObject object{.file = &file, .json = text.text, .kind_name = std::string(root["kind"].text(text.list_kind))};
  if (object.kind_name.empty() && root["metadata"].is_object())
    document.name_object("object", {}, root["metadata"]["name"].text());
  if (object.kind_name.empty() && root["metadata"]) root["kind"].reject("is missing; add it");
  if (object.kind_name.empty() || object.kind_name.ends_with("List")) return object;

  document.name_object(fmt::format("{} number {}", object.kind_name, position + 1), {}, {});
  const Field metadata = root["metadata"];
  object.kind = find_kind(root["apiVersion"].text(text.list_api_version), object.kind_name);
  object.name = metadata["name"].text();
  if (object.kind == nullptr) return object;
  if (object.name.empty()) {
    if (!metadata["generateName"]) metadata["name"].required().reject("is empty; give the object a name");
    object.name = fmt::format("{}{}", metadata["generateName"].text(), position);
  }
  if (object.kind->namespaced) object.ns = metadata["namespace"].text();
  if (object.kind->namespaced && object.ns.empty()) object.ns = "default";
  document.name_object(object.kind_name, object.ns, object.name);
  object.latest = latest_time(root);
  return object;
}

Json merged(Json object, const Json& patch) {
  object.merge_patch(patch);
  return object;
}

/// What `kubectl apply` leaves as it is: whatever the server wrote, and fields that a controller fills in if the
/// manifest leaves them out.
void keep_server_fields(const Json& earlier, Json& later) {
  const auto keep = [&](const char* path, bool always) {
    const Json::json_pointer pointer(path);
    const Json::json_pointer parent = pointer.parent_pointer();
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

}  // namespace

void ObjectStore::add_file(std::string name, std::string bytes, bool from_folder) {
  const JsonFile& file = files_.emplace_back(std::move(name), std::move(bytes), warnings_);
  if (from_folder && file.text().empty()) return warnings_.add("empty files are skipped", file.name());
  const std::size_t first = objects_.size();
  add_objects(file, file.objects(), 0);
  for (std::size_t i = first; i < objects_.size(); ++i) objects_[i].from_folder = from_folder;
}

void ObjectStore::add_objects(const JsonFile& file, const std::vector<JsonObject>& texts, int depth) {
  if (depth > 4)
    throw InputError(fmt::format("{}: it has lists within lists more than four deep; flatten them", file.name()));
  std::vector<RawObject> found(texts.size());
  const std::size_t before = objects_.size();
  parallel_runs(texts.size(), 2000, threads_, [&](std::size_t begin, std::size_t end) {
    Document document;
    for (std::size_t i = begin; i < end; ++i) found[i] = identify(document, file, texts[i], before + i);
  });
  for (RawObject& object : found) {
    if (object.kind_name.ends_with("List")) {
      add_objects(file, file.objects_in(object.json), depth + 1);
    } else {
      add(std::move(object));
    }
  }
}

void ObjectStore::add(RawObject object) {
  if (object.kind != nullptr) {
    const auto [entry, added] = by_key_.try_emplace(key_of(object.kind_name, object.ns, object.name), objects_.size());
    if (!added) {
      RawObject& earlier = objects_[entry->second];
      Json later = Json::parse(object.json);
      const Json before = Json::parse(earlier.json);
      // All of a node is written by others, so a manifest only adds.
      if (object.kind_name == "Node" && !later["metadata"].contains("uid")) later = merged(before, later);
      keep_server_fields(before, later);
      return rewrite(earlier, object.file->name(), later.dump());
    }
  }
  objects_.push_back(std::move(object));
}

void ObjectStore::rewrite(RawObject& object, const std::string& file, std::string json) {
  if (object.original.empty()) object.original = object.json;
  object.file = &files_.emplace_back(file, std::move(json), warnings_);
  object.json = object.file->text();
}

RawObject& ObjectStore::find(std::string_view kind_name, std::string_view ns, std::string_view name,
                             std::string_view action) {
  const Kind* kind = find_kind_by_alias(kind_name);
  if (kind == nullptr)
    throw InputError(fmt::format("{}: {} is not a kind that is read; write one such as Deployment, Node or NodePool",
                                 action, kind_name));
  if (kind->namespaced && ns.empty()) ns = "default";
  const auto found = by_key_.find(key_of(kind->name, kind->namespaced ? ns : "", name));
  if (found != by_key_.end()) return objects_[found->second];
  std::vector<std::string> present;
  for (const RawObject& object : objects_) {
    if (object.kind == kind) present.push_back(object.ns.empty() ? object.name : object.ns + "/" + object.name);
  }
  throw InputError(fmt::format("{}: {} {}{}{} is not in the inputs, which have {}", action, kind->name, ns,
                               ns.empty() ? "" : "/", name, present.empty() ? "none" : list_some(present, 6)));
}

void ObjectStore::patch(const std::filesystem::path& path) {
  const JsonFile file(path, warnings_);
  Document document;
  for (const JsonObject& text : file.objects()) {
    const Field root = document.parse(file, text.text);
    for (const Field& entry : root["mergePatch"] ? std::vector{root} : root["patches"].required().items()) {
      if (entry["kind"].text() == "NodeGroup") {
        RawObject& patch =
            group_patches_.emplace_back(RawObject{.kind_name = "NodeGroup", .name = entry["name"].required().str()});
        rewrite(patch, file.name(), entry["mergePatch"].required().json());
        continue;
      }
      RawObject& target = find(entry["kind"].required().text(), entry["namespace"].text(),
                               entry["name"].required().text(), file.name());
      if (!entry["mergePatch"].required().is_object())
        entry["mergePatch"].reject("should be a mapping, as `kubectl patch --type merge` takes it");
      rewrite(target, file.name(), merged(Json::parse(target.json), Json::parse(entry["mergePatch"].json())).dump());
    }
  }
}

void ObjectStore::remove(std::string_view reference) {
  const auto parts = split(reference, "/");
  const std::string action = fmt::format("cannot delete {}", reference);
  if (parts.size() != 2 && parts.size() != 3) throw InputError(action + ": write KIND/NAME or KIND/NAMESPACE/NAME");
  find(parts.front(), parts.size() == 3 ? parts[1] : "", parts.back(), action).deleted = true;
  remove_dependents();
}

/// An object goes with its owner or its namespace. Karpenter also ties a pool to its claims, and a claim and its node
/// to each other.
void ObjectStore::remove_dependents() {
  std::vector<std::vector<std::size_t>> dependents(objects_.size());
  Document document;
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    const RawObject& object = objects_[i];
    if (object.kind == nullptr) continue;
    const auto goes_with = [&](std::string_view kind, std::string_view ns, std::string_view name, bool mutual = false) {
      const auto owner = by_key_.find(key_of(kind, ns, name));
      if (owner == by_key_.end()) return;
      dependents[owner->second].push_back(i);
      if (mutual) dependents[i].push_back(owner->second);
    };
    const Field root = document.parse(*object.file, object.json);
    document.name_object(object.kind_name, object.ns, object.name);
    goes_with("Namespace", "", object.ns);
    for (const Field& owner : root["metadata"]["ownerReferences"].items())
      goes_with(owner["kind"].text(), object.ns, owner["name"].text());
    if (object.kind_name == "NodeClaim" || object.kind_name == "Machine") {
      goes_with("NodePool", "", root["metadata"]["labels"]["karpenter.sh/nodepool"].text());
      goes_with("Node", "", root["status"]["nodeName"].text(), true);
    }
  }
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    if (objects_[i].deleted) open.push_back(i);
  }
  for (std::size_t next = 0; next < open.size(); ++next) {
    for (const std::size_t dependent : dependents[open[next]]) {
      if (!std::exchange(objects_[dependent].deleted, true)) open.push_back(dependent);
    }
  }
}

}  // namespace sim::detail
