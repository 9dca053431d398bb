// A repository often lacks what Terraform or an add-on gives the cluster.

#include "io/kinds/readers.hpp"
#include "io/snapshot_reader.hpp"

namespace sim::detail {
namespace {

void assume_node_classes(Decoder& in) {
  std::vector<NodeClass>& classes = in.snapshot.node_classes;
  if (!std::ranges::all_of(classes, &NodeClass::is_auto)) return;
  for (const NodePool& pool : in.snapshot.pools) {
    if (find_named(classes, pool.node_class) != nullptr || pool.is_auto() || pool.not_ready) continue;
    classes.push_back({.name = pool.node_class});
    in.warnings.add("the manifests have no EC2NodeClass, so one with AL2023 and its defaults is assumed",
                    "EC2NodeClass " + pool.node_class.str());
  }
}

void assume_storage_classes(Decoder& in) {
  Snapshot& snapshot = in.snapshot;
  if (!snapshot.storage_classes.empty() || !snapshot.volumes.empty()) return;
  const bool is_auto = !snapshot.pools.empty() && snapshot.node_groups.empty() &&
                       std::ranges::all_of(snapshot.pools, &NodePool::is_auto);
  const auto assume_for = [&](const Claim& claim) {
    const Symbol name = claim.storage_class.value_or(value::default_name);
    if (name.empty() || !claim.volume.empty() || find_named(snapshot.storage_classes, name) != nullptr) return;
    const bool is_shared = claim.access.read_write_many;
    snapshot.storage_classes.push_back({.name = name,
                                        .driver = is_shared ? in.symbol("efs.csi.aws.com")
                                                  : is_auto ? value::auto_ebs_driver
                                                            : value::ebs_driver,
                                        .waits_for_consumer = true,
                                        .is_default = !claim.storage_class});
    in.warnings.add(fmt::format("the manifests have no StorageClass, so {} with WaitForFirstConsumer is assumed",
                                is_shared ? "EFS" : "EBS"),
                    "StorageClass " + name.str());
  };
  std::ranges::for_each(snapshot.claims, assume_for);
  for (const Workload& workload : snapshot.workloads) {
    std::ranges::for_each(workload.claim_templates, assume_for);
    std::ranges::for_each(workload.ephemeral_claims, assume_for);
  }
}

/// Auto Mode's nodes have their add-ons built in.
void warn_of_missing_daemons(Decoder& in) {
  const Snapshot& snapshot = in.snapshot;
  const auto is_add_on = [](const Workload& each) {
    return each.kind == WorkloadKind::DaemonSet && each.ns.text() == "kube-system";
  };
  const bool needs_add_ons = !snapshot.node_groups.empty() || !std::ranges::all_of(snapshot.pools, &NodePool::is_auto);
  if (!needs_add_ons || snapshot.workloads.empty() || std::ranges::any_of(snapshot.workloads, is_add_on)) return;
  in.warnings.add(
      "the manifests lack the cluster's own DaemonSets, which take room on every node and can double the cost; add the "
      "output of `kubectl get daemonsets -A -o json`");
}

}  // namespace

void assume_usual_objects(Decoder& in) {
  assume_auto_mode_objects(in);
  assume_node_classes(in);
  warn_of_missing_daemons(in);
  assume_storage_classes(in);
}

}  // namespace sim::detail
