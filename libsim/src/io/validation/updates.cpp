// The rules that depend on what was applied before.

#include "io/validation/rules.hpp"

namespace sim::detail {
namespace {

struct ImmutableField {
  std::string_view kind;
  std::string_view path;
  std::string_view usual;  // the text that the API server fills in
};

constexpr std::array immutable_fields{ImmutableField{"Deployment", "spec.selector"},
                                      ImmutableField{"DaemonSet", "spec.selector"},
                                      ImmutableField{"StatefulSet", "spec.selector"},
                                      ImmutableField{"StatefulSet", "spec.serviceName"},
                                      ImmutableField{"StatefulSet", "spec.podManagementPolicy", "OrderedReady"},
                                      ImmutableField{"StatefulSet", "spec.volumeClaimTemplates"},
                                      ImmutableField{"Job", "spec.template"},
                                      ImmutableField{"Job", "spec.completions"},
                                      ImmutableField{"Job", "spec.completionMode", "NonIndexed"},
                                      ImmutableField{"Job", "spec.podFailurePolicy"},
                                      ImmutableField{"PersistentVolumeClaim", "spec.storageClassName"},
                                      ImmutableField{"PersistentVolumeClaim", "spec.accessModes"},
                                      ImmutableField{"StorageClass", "provisioner"},
                                      ImmutableField{"StorageClass", "parameters"},
                                      ImmutableField{"StorageClass", "reclaimPolicy", "Delete"},
                                      ImmutableField{"StorageClass", "volumeBindingMode", "Immediate"},
                                      ImmutableField{"PriorityClass", "value"},
                                      ImmutableField{"PriorityClass", "preemptionPolicy", "PreemptLowerPriority"},
                                      ImmutableField{"NodePool", "spec.template.spec.nodeClassRef.group"},
                                      ImmutableField{"NodePool", "spec.template.spec.nodeClassRef.kind"}};

/// Without what the API server fills into a claim's template, or drops from any value.
Tree essentials_of(const Tree& value, std::string_view usual) {
  if (value.is_null()) return usual.empty() ? Tree() : Tree(usual);
  if (!value.is_structured()) return value;
  Tree kept;
  for (const auto& [key, member] : value.items()) {
    const bool is_filled_in = key == "status" || member == "PersistentVolumeClaim" ||
                              (key == "apiVersion" && member == "v1") || member == "Filesystem";
    // The API server compares quantities by value, so 10Gi is 10240Mi.
    const std::string text = member.is_string() ? word_at(member) : member.dump();
    const bool is_quantity = key == "storage" || key == "memory" || key == "cpu";
    const auto amount = is_quantity ? parse_quantity(text, key == "cpu" ? 3 : 0) : std::nullopt;
    if (Tree part = amount ? Tree(*amount) : essentials_of(member, ""); !is_filled_in && !part.is_null())
      kept[key] = std::move(part);
  }
  return kept;
}

/// Argo CD and Flux delete such an object and create it again.
bool is_recreated(const Checked& manifest) {
  const Checked annotations = manifest["metadata"]["annotations"];
  return annotations["argocd.argoproj.io/sync-options"].word().find("Force=true") != std::string::npos ||
         lower_case(annotations["kustomize.toolkit.fluxcd.io/force"].word()) == "enabled";
}

/// A hook is created anew for each release, and a Job with a time to live is soon gone. Parts of a suspended or an
/// indexed one may change.
bool may_job_change(const Checked& manifest, const Tree& earlier, std::string_view path) {
  const Checked annotations = manifest["metadata"]["annotations"];
  return annotations["helm.sh/hook"] || annotations["argocd.argoproj.io/hook"] ||
         !value_at(earlier, {"spec", "ttlSecondsAfterFinished"}).is_null() ||
         (path == "spec.template" && value_at(earlier, {"spec", "suspend"}) == true) ||
         (path == "spec.completions" && word_at(earlier, {"spec", "completionMode"}) == "Indexed");
}

void check_immutable_fields(const Checked& manifest, const Tree& earlier) {
  for (const ImmutableField& field : immutable_fields) {
    if (manifest["kind"].word() != field.kind) continue;
    if (field.kind == "Job" && may_job_change(manifest, earlier, field.path)) continue;
    const FieldPath path =
        map_to_vector(split(field.path, "."), [](std::string_view each) { return std::string(each); });
    const Tree& was = value_at(earlier, path);
    // The cluster has chosen a value that the base does not give.
    if (was.is_null() &&
        (field.kind == "NodePool" || field.kind == "PersistentVolumeClaim" || field.path == "spec.completions"))
      continue;
    const Checked now{value_at(manifest.value, path), path, manifest.found};
    now.report_if(essentials_of(was, field.usual) != essentials_of(now.value, field.usual),
                  "cannot be changed; the object would have to be deleted and created again");
  }
}

}  // namespace

void check_update(const Checked& manifest, const Tree* earlier) {
  const std::string kind = manifest["kind"].word();
  const Checked spec = manifest["spec"];
  const auto had = [&](const FieldPath& path) { return earlier != nullptr && !value_at(*earlier, path).is_null(); };
  // A pool that was created without `disruption` has the default consolidateAfter, and keeps it.
  const bool has_default_wait = earlier != nullptr && !had({"spec", "disruption"});
  if (const Checked wait = spec["disruption"]["consolidateAfter"]; kind == "NodePool" && spec["disruption"])
    wait.report_if(!wait && !has_default_wait, "is missing");
  if (earlier == nullptr || is_recreated(manifest)) return;

  check_immutable_fields(manifest, *earlier);
  const bool had_replicas = had({"spec", "replicas"});
  if (kind == "NodePool") {
    spec["replicas"].report_if(had_replicas != static_cast<bool>(spec["replicas"]),
                               "cannot be added to a pool or taken from it");
  } else if (had_replicas && !spec["replicas"] && value_at(*earlier, {"spec", "replicas"}) != 1) {
    spec["replicas"].report(
        "is removed, and a client-side apply then scales the workload to 1 until something scales it again",
        ReviewRule::ReplicasReset);
  }
  const Checked size = spec["resources"]["requests"]["storage"];
  const auto bytes = parse_quantity(size.word());
  size.report_if(bytes && bytes < parse_quantity(word_at(*earlier, size.path)), "cannot shrink");
}

}  // namespace sim::detail
