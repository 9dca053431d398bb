#include "analysis/verdicts.hpp"

namespace sim::detail {
namespace {

std::string why_it_blocks(const autoscaler::Verdict& verdict) {
  switch (verdict.blocking) {
    case BlockingReason::ControllerNotFound: return "has a controller that is not in the inputs";
    case BlockingReason::NotReplicated: return "has no ReplicaSet, StatefulSet or Job to create it again";
    case BlockingReason::UnmovableKubeSystemPod:
      return "is in kube-system, has no PodDisruptionBudget and is not an hour old";
    case BlockingReason::NotSafeToEvictAnnotation: return "has the annotation safe-to-evict: false";
    case BlockingReason::LocalStorageRequested: return "has a hostPath, or an emptyDir on disk";
    default:
      return fmt::format("is under PodDisruptionBudget {}, which allows no more evictions", verdict.budget->name);
  }
}

}  // namespace

KeptNode describe_verdict(const RunView& view, NodeId node, const autoscaler::Verdict& verdict) {
  const Cluster& cluster = view.cluster();
  const Node& named = *cluster[node].node;
  const Pod* pod = verdict.pod ? cluster[verdict.pod].pod : nullptr;
  KeptNode kept{.reason = verdict.kept.value_or(KeepReason::NotUnneededOtherReason), .blocking = verdict.blocking};
  if (!named.group.empty()) kept.object = fmt::format("Node group {}", named.group);
  if (kept.reason == KeepReason::ScaleDownDisabledAnnotation) kept.object = fmt::format("Node {}", named.name);
  if (pod != nullptr) kept.object = cluster.shapes().owners().workload_name(*pod);
  if (verdict.budget != nullptr)
    kept.object = fmt::format("PodDisruptionBudget {}/{}", verdict.budget->ns, verdict.budget->name);
  kept.message = [&]() -> std::string {
    switch (kept.reason) {
      case KeepReason::NotAutoscaled: return "it is in no group that Cluster Autoscaler scales";
      case KeepReason::NodeGroupMinSizeReached: return fmt::format("node group {} may not get smaller", named.group);
      case KeepReason::CurrentlyBeingDeleted: return "it is being deleted already";
      case KeepReason::ScaleDownDisabledAnnotation:
        return "it has the annotation cluster-autoscaler.kubernetes.io/scale-down-disabled";
      case KeepReason::NotUnderutilized:
        return fmt::format("{:.0f}% of it is requested, and it would have to be under {:.0f}%",
                           100 * verdict.utilization, 100 * verdict.threshold);
      case KeepReason::BlockedByPod: return fmt::format("{} {}", pod->full_name(), why_it_blocks(verdict));
      case KeepReason::NoPlaceToMovePods: return fmt::format("no node that stays takes {}", pod->full_name());
      case KeepReason::Churn:
        return "it was launched for the pods of a node that was found unneeded, which kube-scheduler placed otherwise";
      default: return "scale-down is off or paused, or the run ended before its turn";
    }
  }();
  return kept;
}

void lift_for_groups(const Blocker& blocker, Snapshot& snapshot) {
  constexpr std::string_view of_group = "Node group ";
  if (blocker.object.starts_with(of_group))
    snapshot.group_patches.push_back({.name = blocker.object.substr(of_group.size()), .min_size = 0});
  for (Node& node : snapshot.nodes) node.scale_down_disabled &= "Node " + node.name.str() != blocker.object;
  if (blocker.reason != KeepReason::BlockedByPod) return;
  const Owners owners(snapshot);
  for (Pod& pod : snapshot.pods) {
    if (owners.workload_name(pod) == blocker.object) pod.safe_to_evict = true;
  }
}

}  // namespace sim::detail
