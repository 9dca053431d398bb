#include "analysis/commands/kept_reasons.hpp"
#include "analysis/diagnosis/wording.hpp"
#include "analysis/filters/constraints.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/safeguards.hpp"

namespace sim::detail {
namespace {

/// The share of a node that Cluster Autoscaler counts as used, and how much of that is for DaemonSets.
std::string utilization_in_words(const Cluster& cluster, NodeId node, const autoscaler::Verdict& verdict) {
  const Resources& size = cluster[node].node->allocatable;
  const auto share = [&](const Resources& amounts, Symbol name) {
    return static_cast<double>(amounts.get(name)) / static_cast<double>(std::max<std::int64_t>(size.get(name), 1));
  };
  const Resources& used = cluster[node].usage.requested;
  const Symbol name = autoscaler::has_gpu(*cluster[node].node, cluster.snapshot().symbols) ? resource::nvidia_gpu
                      : share(used, resource::cpu) >= share(used, resource::memory)        ? resource::cpu
                                                                                           : resource::memory;
  const double of_daemons =
      share(sum_of(cluster[node].pods,
                   [&](PodId pod) { return cluster[pod].is_daemon ? cluster.shape_of(pod).requests : Resources{}; }),
            name);
  const bool counts_daemons = !cluster.snapshot().cluster_autoscaler.defaults.ignore_daemon_sets && of_daemons >= 0.1;
  return fmt::format(
      "pods request {:.0f}% of its {}{}, and Cluster Autoscaler removes a node only under {:.0f}%, however little is "
      "really used",
      100 * verdict.utilization, name,
      counts_daemons ? fmt::format(" (DaemonSets alone {:.0f}%)", 100 * of_daemons) : "", 100 * verdict.threshold);
}

std::string why_scale_down_rests(const Cluster& cluster) {
  const ClusterAutoscalerSettings& settings = cluster.snapshot().cluster_autoscaler;
  if (!settings.scale_down) return "Cluster Autoscaler runs with --scale-down-enabled=false";
  if (const auto why = autoscaler::why_halted(autoscaler::Health::of(cluster), settings))
    return "Cluster Autoscaler has stopped, as " + *why;
  return "Cluster Autoscaler does not scale down while it scales up, or the run ended before this node's turn";
}

/// For a node whose pods fit elsewhere one by one, but not together.
std::string why_room_runs_out(const Cluster& cluster, NodeId node) {
  const Resources wanted = sum_of(cluster[node].pods, [&](PodId pod) {
    return cluster[pod].pod->is_tied_to_node() ? Resources{} : cluster.shape_of(pod).requests;
  });
  Resources free;
  for (const NodeId id : cluster.nodes()) {
    if (id != node && cluster[id].phase == NodePhase::Joined)
      free += cluster[id].node->allocatable - cluster[id].usage.requested;
  }
  std::string text = "the node's other pods take the places that are open to it";
  for_each_shortfall(wanted, free, {}, [&](Symbol name) {
    text = fmt::format("the node's pods need {} {}, and all other nodes together have {} free",
                       describe(name, wanted.get(name)), name == resource::pods ? "pod slots" : "of " + name.str(),
                       describe(name, free.get(name)));
  });
  return text;
}

std::string why_not_autoscaled(const Snapshot& snapshot, const Node& node) {
  const NodeGroup* group = find_named(snapshot.node_groups, node.group);
  const Tags tags = group != nullptr ? autoscaler::missing_discovery_tags(*group, snapshot.cluster_autoscaler) : Tags{};
  if (tags.empty() || group->tags.empty()) return "it is in no group that Cluster Autoscaler scales";
  return fmt::format("Cluster Autoscaler does not discover node group {}, which lacks the tag {}", group->name,
                     describe(tags));
}

/// Where `--nodes` allows fewer nodes than the Auto Scaling group itself, AWS has the last word.
std::string why_group_is_smallest(const Snapshot& snapshot, const NodeGroup& group) {
  const auto* listed = find_named(snapshot.cluster_autoscaler.listed, group.scaling_group);
  return fmt::format(
      "node group {} is at its minimum of {}{}", group.name, group.min_size,
      listed != nullptr && listed->min_size < group.min_size
          ? fmt::format("; --nodes gives {}, but AWS refuses to go below the Auto Scaling group's own MinSize",
                        listed->min_size)
          : "");
}

/// Why no other node takes a pod that Cluster Autoscaler would move.
std::string why_no_place(const Cluster& whole, NodeId node, PodId pod) {
  Cluster cluster = whole;
  for (const PodId each : std::vector(cluster[node].pods)) cluster.unbind(each);
  cluster.set_node(node, cluster[node].node, NodePhase::Gone);
  if (const auto problem = claim_problem(cluster.storage(), cluster[pod])) return *problem;
  Domains domains(cluster);
  const std::vector<Constraint> conflict = filter_nodes(domains, pod).conflict();
  if (conflict.empty()) return why_room_runs_out(whole, node);
  return fmt::format(
      "{}", fmt::join(map_to_vector(conflict, [&](const Constraint& each) { return to_rule(each, cluster).statement; }),
                      "; "));
}

std::string why_it_blocks(const Cluster& cluster, const autoscaler::Verdict& verdict) {
  switch (verdict.blocking) {
    case BlockingReason::ControllerNotFound: return "has a controller that is not in the inputs";
    case BlockingReason::NotReplicated: return "has no ReplicaSet, StatefulSet or Job to create it again";
    case BlockingReason::UnmovableKubeSystemPod:
      return "is in kube-system and has no PodDisruptionBudget; give it one that allows an eviction (from 1.33 on, a "
             "pod that is an hour old needs none)";
    case BlockingReason::NotSafeToEvictAnnotation: return "has the annotation safe-to-evict: false";
    case BlockingReason::LocalStorageRequested:
      return "has a hostPath or an emptyDir on disk, perhaps from an injected sidecar, and "
             "--skip-nodes-with-local-storage is true";
    case BlockingReason::MinReplicasReached: return "has fewer replicas than --min-replica-count";
    default: break;
  }
  if (verdict.second_budget == nullptr)
    return fmt::format("is selected by PodDisruptionBudget {} ({}), which allows no more evictions",
                       verdict.budget->name, budget_in_words(cluster.snapshot(), *verdict.budget));
  return budgets_over(cluster.snapshot(), *cluster[verdict.pod].pod);
}

}  // namespace

std::string why_autoscaler_keeps(const Cluster& cluster, NodeId node, const autoscaler::Verdict& verdict,
                                 bool in_detail) {
  const std::string pod = verdict.pod ? cluster[verdict.pod].pod->full_name() : "";
  switch (verdict.kept.value_or(KeepReason::NotUnneededOtherReason)) {
    case KeepReason::NotAutoscaled: return why_not_autoscaled(cluster.snapshot(), *cluster[node].node);
    case KeepReason::NodeGroupMinSizeReached:
      return why_group_is_smallest(cluster.snapshot(),
                                   *find_named(cluster.snapshot().node_groups, cluster[node].node->group));
    case KeepReason::MinimalResourceLimitExceeded:
      return "without it the cluster would be below the minimum of --cores-total, --memory-total or --gpu-total";
    case KeepReason::CurrentlyBeingDeleted: return "it is being deleted already";
    case KeepReason::ScaleDownDisabledAnnotation:
      return "it has the annotation cluster-autoscaler.kubernetes.io/scale-down-disabled";
    case KeepReason::NotUnderutilized: return utilization_in_words(cluster, node, verdict);
    case KeepReason::BlockedByPod: return fmt::format("{} {}", pod, why_it_blocks(cluster, verdict));
    case KeepReason::NoPlaceToMovePods:
      return fmt::format("{} fits on no other node{}", pod,
                         in_detail ? ": " + why_no_place(cluster, node, verdict.pod) : "");
    case KeepReason::Churn:
      return "it was launched for the pods of a node that the autoscaler removed, since kube-scheduler did not place "
             "them as the autoscaler expected";
    default: return why_scale_down_rests(cluster);
  }
}

}  // namespace sim::detail
