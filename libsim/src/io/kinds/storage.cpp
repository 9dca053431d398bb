#include "io/kinds/readers.hpp"

namespace sim::detail {
namespace {

constexpr std::string_view old_class_annotation = "volume.beta.kubernetes.io/storage-class";

AccessModes read_access_modes(const Field& list) {
  AccessModes modes;
  for (const Field& mode : list.items()) modes.*access_modes.at(mode.choice(access_mode_names)) = true;
  return modes;
}

bool is_block(const Field& spec) { return spec["volumeMode"].chooses("Block", "Filesystem"); }

Field class_name(const Field& metadata, const Field& spec) {
  const Field annotation = metadata["annotations"][old_class_annotation];
  return annotation ? annotation : spec["storageClassName"];
}

}  // namespace

Claim read_claim_spec(Decoder& in, const Field& metadata, const Field& spec) {
  Claim claim{.ns = in.ns(),
              .bytes = spec["resources"]["requests"]["storage"].quantity(),
              .access = read_access_modes(spec["accessModes"]),
              .block = is_block(spec),
              .selector = in.label_selector(spec["selector"]),
              .volume = in.symbol(spec["volumeName"]),
              .admitted = false};
  if (const Field name = class_name(metadata, spec)) claim.storage_class = in.symbol(name);
  return claim;
}

void read_claim(Decoder& in, const Field& root) {
  const Field metadata = root["metadata"];
  const std::string_view phase = root["status"]["phase"].text();
  Claim claim = read_claim_spec(in, metadata, root["spec"].required());
  claim.name = in.name();
  claim.selected_node = in.symbol(metadata["annotations"]["volume.kubernetes.io/selected-node"]);
  // The controllers go by the annotation, but tools that tidy a dump strip it.
  claim.bind_completed = metadata["annotations"]["pv.kubernetes.io/bind-completed"] || phase == "Bound";
  claim.admitted = metadata["uid"] || !phase.empty();
  claim.lost = phase == "Lost";
  claim.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  in.snapshot.claims.push_back(std::move(claim));
}

void read_volume(Decoder& in, const Field& root) {
  const Field metadata = root["metadata"];
  const Field spec = root["spec"].required();
  Volume volume{.name = in.name(),
                .labels = in.labels(metadata["labels"]),
                .storage_class = in.symbol(class_name(metadata, spec)),
                .driver = spec["awsElasticBlockStore"] ? value::ebs_driver : in.symbol(spec["csi"]["driver"]),
                .bytes = spec["capacity"]["storage"].quantity(),
                .access = read_access_modes(spec["accessModes"]),
                .block = is_block(spec),
                .local = spec["local"] || spec["hostPath"],
                .claim_ns = in.symbol(spec["claimRef"]["namespace"]),
                .claim_name = in.symbol(spec["claimRef"]["name"]),
                .available = root["status"]["phase"].text("Available") == "Available",
                .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  // A released volume still names its old claim, but a new claim of that name does not get it.
  if (root["status"]["phase"].text() == "Released") volume.claim_name = {};
  for (const Field& term : spec["nodeAffinity"]["required"]["nodeSelectorTerms"].items()) {
    volume.node_affinity.push_back(in.expressions(term["matchExpressions"]));
    term["matchFields"].warn_unmodelled(in.warnings, "only the term's matchExpressions count");
  }
  in.snapshot.volumes.push_back(std::move(volume));
}

void read_storage_class(Decoder& in, const Field& root) {
  const Field annotations = root["metadata"]["annotations"];
  const std::string_view provisioner = root["provisioner"].required().text();
  StorageClass storage_class{
      .name = in.name(),
      .driver = provisioner == "kubernetes.io/aws-ebs"
                    ? value::ebs_driver
                    : in.symbol(provisioner == "kubernetes.io/no-provisioner" ? "" : provisioner),
      .waits_for_consumer = root["volumeBindingMode"].chooses("WaitForFirstConsumer", "Immediate"),
      .is_default = annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
                    annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true",
      .created = root["metadata"]["creationTimestamp"].time().value_or(Time::max())};
  for (const Field& term : root["allowedTopologies"].items()) {
    Selector& selector = storage_class.allowed_topologies.emplace_back();
    for (const Field& each : term["matchLabelExpressions"].required().items()) {
      selector.require(in.label_key(each["key"].required().text()), Requirement::in(in.symbols(each["values"])));
    }
  }
  in.snapshot.storage_classes.push_back(std::move(storage_class));
}

void read_attachment(Decoder& in, const Field& root) {
  in.snapshot.attachments.push_back(
      {in.symbol(root["spec"]["nodeName"]), in.symbol(root["spec"]["source"]["persistentVolumeName"])});
}

}  // namespace sim::detail
