#include <set>

#include "sim/base/text.hpp"

#include "io/dump/writers.hpp"

namespace sim::detail::recording {
namespace {

Json access_json(const AccessModes& modes) {
  Json json = Json::array();
  for (std::size_t i = 0; i < access_modes.size(); ++i) {
    if (modes.*access_modes[i]) json.push_back(access_mode_names[i]);
  }
  return json;
}

Json storage_class_json(const StorageClass& storage_class) {
  Json json = new_object("storage.k8s.io/v1", "StorageClass", storage_class.name.text());
  if (storage_class.created != Time::max()) json["metadata"]["creationTimestamp"] = time_text(storage_class.created);
  if (storage_class.is_default) annotate(json, "storageclass.kubernetes.io/is-default-class", "true");
  json["provisioner"] = storage_class.driver.empty() ? "kubernetes.io/no-provisioner" : storage_class.driver.text();
  json.update(editable_part(storage_class));
  return json;
}

Json volume_json(const Volume& volume, Time now) {
  Json json = new_object("v1", "PersistentVolume", volume.name.text());
  if (volume.terminating) mark_deleted(json, now);
  put_labels(json, volume.labels);
  Json& spec = json["spec"];
  spec["capacity"]["storage"] = format_bytes(volume.bytes);
  put(spec, "accessModes", access_json(volume.access));
  put(spec, "storageClassName", volume.storage_class);
  if (volume.block) spec["volumeMode"] = "Block";
  if (!volume.driver.empty()) spec["csi"]["driver"] = volume.driver.text();
  if (volume.local) spec["local"] = Json::object();
  if (!volume.node_affinity.empty()) spec.update(editable_part(volume)["spec"]);
  Json claim;
  put(claim, "namespace", volume.claim_ns);
  put(claim, "name", volume.claim_name);
  put(spec, "claimRef", std::move(claim));
  const char* taken = volume.claim_name.empty() ? "Released" : "Bound";
  json["status"]["phase"] = volume.available ? "Available" : taken;
  return json;
}

Json claim_json(const Claim& claim, Time now) {
  Json json = new_object("v1", "PersistentVolumeClaim", claim.name.text(), claim.ns);
  if (claim.terminating) mark_deleted(json, now);
  if (!claim.selected_node.empty()) annotate(json, "volume.kubernetes.io/selected-node", claim.selected_node.text());
  if (claim.bind_completed) annotate(json, "pv.kubernetes.io/bind-completed", "yes");
  json["spec"] = claim_spec_json(claim);
  const char* phase = claim.bind_completed ? "Bound" : "Pending";
  if (claim.admitted) json["status"]["phase"] = claim.lost ? "Lost" : phase;
  return json;
}

}  // namespace

Json claim_spec_json(const Claim& claim) {
  Json spec;
  spec["resources"]["requests"]["storage"] = format_bytes(claim.bytes);
  put(spec, "accessModes", access_json(claim.access));
  if (claim.storage_class) spec["storageClassName"] = claim.storage_class->text();
  if (claim.block) spec["volumeMode"] = "Block";
  if (claim.selector) spec["selector"] = selector_json(*claim.selector);
  put(spec, "volumeName", claim.volume);
  return spec;
}

void write_storage(const Snapshot& snapshot, List& list) {
  for (const StorageClass& each : snapshot.storage_classes) list.add(storage_class_json(each));
  for (const Volume& volume : snapshot.volumes) list.add(volume_json(volume, snapshot.now));
  // A manifest of a pod brings its ephemeral claims along. As in a run, the first claim of a name counts.
  std::set<std::pair<Symbol, Symbol>> written;
  for (const Claim& claim : snapshot.claims) {
    if (written.emplace(claim.ns, claim.name).second) list.add(claim_json(claim, snapshot.now));
  }
  std::size_t serial = 0;
  for (const VolumeAttachment& each : snapshot.attachments) {
    Json json = new_object("storage.k8s.io/v1", "VolumeAttachment", fmt::format("attachment-{}", ++serial));
    json["spec"] = {{"nodeName", each.node.text()}, {"source", {{"persistentVolumeName", each.volume.text()}}}};
    list.add(json);
  }
}

}  // namespace sim::detail::recording
