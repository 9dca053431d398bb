#include <array>

#include "sim/base/nearest.hpp"
#include "sim/detail/workloads/scaling.hpp"

#include "io/scenario/readers.hpp"
#include "io/snapshot_reader.hpp"

namespace sim::detail {
namespace {

/// The objects of a file, a folder or a manifest that is written in place.
std::vector<RawObject> read_manifests(ScenarioDraft& draft, const Field& item) {
  ReadLog log{.threads = 1, .identified = draft.store.objects().size()};
  std::vector<Source> sources(1);
  if (item.is_object()) {
    if (!item["kind"]) item["kind"].reject("is missing; write a whole manifest, or the path of a file");
    load_text(sources.front(), item.place(), item.json(), draft.render.variables, log);
  } else {
    sources = read_sources(read_path(item, draft.folder), draft.render, log);
  }
  draft.in.warnings.merge(log.warnings);
  append(draft.in.omissions, log.omissions);
  std::vector<RawObject> objects;
  for (Source& source : sources) {
    draft.files.push_back(source.file);
    for (RawObject& object : source.objects) {
      if (object.is_scenario) item.reject("holds a Scenario, which is no object of a cluster; name only manifests");
      object.input = draft.files.size();
      objects.push_back(std::move(object));
    }
  }
  complete_generated_names(objects, draft.store.objects().size());
  return objects;
}

std::vector<Field> manifest_items(const Field& field) {
  std::vector<Field> items = one_or_many(field);
  if (items.empty()) field.reject("is empty; name a file, or write a manifest");
  return items;
}

bool gives_replicas(Decoder& in, const RawObject& object) {
  if (object.kind == nullptr || workload_kind(object.kind_name) == WorkloadKind::Other) return false;
  return static_cast<bool>(in.open(object)["spec"][object.kind_name == "Job" ? "parallelism" : "replicas"]);
}

ScenarioEvent::Delete delete_object(ScenarioDraft& draft, const Field& item, const Kind& kind, std::string_view ns,
                                    std::string_view name) {
  constexpr std::array made_by_the_run{"Pod", "Node", "NodeClaim", "Job", "PersistentVolumeClaim", "PersistentVolume"};
  // Node groups come from other inputs too, so the replay looks for them.
  if (kind.name != "NodeGroup" && !draft.store.remove(kind.name, ns, name) && !contains(made_by_the_run, kind.name)) {
    const std::string typed = fmt::format("{}{}{}", ns, ns.empty() ? "" : "/", name);
    item.reject(fmt::format("names {} {}, which does not exist at that time; {}", kind.name, typed,
                            name_nearest(typed, draft.store.names_of(kind))));
  }
  return {std::string(kind.name), std::string(ns), std::string(name)};
}

/// `KIND/[NAMESPACE/]NAME`.
ScenarioEvent::Delete delete_reference(ScenarioDraft& draft, const Field& item) {
  const auto parts = split(item.required().text(), "/");
  const Kind* kind = find_kind_by_alias(parts.front());
  if (kind == nullptr || parts.size() < 2 || parts.size() > 3 || contains(parts, ""))
    item.reject("is neither a file nor an object; write KIND/[NAMESPACE/]NAME, as in deployment/shop/web");
  if (!kind->namespaced && parts.size() == 3)
    item.reject(fmt::format("has a namespace, which a {} has not; write KIND/NAME", kind->name));
  const std::string_view ns = parts.size() == 3 ? parts[1] : "default";
  return delete_object(draft, item, *kind, kind->namespaced ? ns : "", parts.back());
}

}  // namespace

ScenarioEvent::Apply read_apply(ScenarioDraft& draft, const Field& field) {
  using Key = std::tuple<WorkloadKind, Symbol, Symbol>;
  Decoder& in = draft.in;
  std::vector<RawObject> applied;
  std::map<std::string, std::size_t> places;
  std::set<Key> resized;
  for (const Field& item : manifest_items(field)) {
    for (RawObject& manifest : read_manifests(draft, item)) {
      if (gives_replicas(in, manifest)) resized.emplace(workload_kind(manifest.kind_name), in.ns(), in.name());
      RawObject object = draft.store.apply(std::move(manifest));
      const auto [place, added] =
          places.try_emplace(fmt::format("{}/{}/{}", object.kind_name, object.ns, object.name), applied.size());
      if (added || object.kind == nullptr) {
        applied.push_back(std::move(object));
      } else {
        object.original = applied[place->second].original;
        applied[place->second] = std::move(object);
      }
    }
  }
  auto objects = std::make_shared<Snapshot>(decode_applied(in, applied));
  std::int64_t replicas = 0;
  for (Workload& workload : objects->workloads) {
    if (!workload.id().is_custom() && !workload.owner.is_custom())
      workload.resized = resized.contains({workload.kind, workload.ns, workload.name});
    replicas += workload.owner.kind == WorkloadKind::None || workload.owner.is_custom() ? workload.replicas : 0;
  }
  if (replicas > max_pods)
    field.absent().reject(fmt::format("comes to {} pods, and the limit is {}", replicas, max_pods));
  return {std::move(objects)};
}

std::vector<ScenarioEvent::Delete> read_delete(ScenarioDraft& draft, const Field& field) {
  std::vector<ScenarioEvent::Delete> deletions;
  for (const Field& item : manifest_items(field)) {
    if (std::error_code unreadable; !item.is_object() && !exists(relative_to(draft.folder, item.text()), unreadable)) {
      deletions.push_back(delete_reference(draft, item));
      continue;
    }
    // A file may list a Namespace before what is in it.
    std::vector<RawObject> objects = read_manifests(draft, item);
    std::stable_partition(objects.begin(), objects.end(),
                          [](const RawObject& each) { return each.kind_name != "Namespace"; });
    for (const RawObject& object : objects) {
      if (object.kind != nullptr) {
        deletions.push_back(delete_object(draft, item, *object.kind, object.ns, object.name));
      } else if (object.kind_name.empty()) {
        item.reject("holds a document without a kind, which cannot be deleted; name only manifests");
      } else {
        skip_object(draft.in, draft.in.open(object));
      }
    }
  }
  return deletions;
}

}  // namespace sim::detail
