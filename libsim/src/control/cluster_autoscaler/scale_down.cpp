#include "control/cluster_autoscaler/drainability.hpp"

namespace sim::detail::autoscaler {
namespace {

double share_requested(const Cluster& cluster, NodeId node, Symbol resource, bool ignore_daemon_sets) {
  std::int64_t room = cluster[node].node->allocatable.get(resource);
  std::int64_t requested = 0;
  for (const PodId id : cluster[node].pods) {
    const Pod& pod = *cluster[id].pod;
    const std::int64_t amount = cluster.shape_of(id).requests.get(resource);
    if (ignore_daemon_sets && pod.owner.kind == WorkloadKind::DaemonSet) {
      room -= amount;
    } else if (!is_long_terminating(pod)) {
      requested += amount;
    }
  }
  return room > 0 ? static_cast<double>(requested) / static_cast<double>(room) : 0;
}

/// Moves all the pods to other nodes, or none of them.
bool find_places_for(Sandbox& sandbox, NodeId node, const std::vector<PodId>& pods,
                     std::span<const NodeId> destinations, std::size_t& turn, Verdict& verdict) {
  for (const PodId pod : pods) sandbox.unbind(pod);
  for (const PodId pod : pods) {
    const NodeId target = sandbox.schedule_round_robin(pod, destinations, turn, node);
    if (target) {
      verdict.moves.emplace_back(pod, target);
      continue;
    }
    for (const auto& move : std::exchange(verdict.moves, {})) sandbox.unbind(move.first);
    for (const PodId each : pods) sandbox.bind(each, node);
    verdict.kept = KeepReason::NoPlaceToMovePods;
    verdict.pod = pod;
    return false;
  }
  return true;
}

}  // namespace

Verdict check_eligibility(const Cluster& cluster, NodeId id, const GroupState* group_state) {
  const Node& node = *cluster[id].node;
  if (group_state == nullptr || !group_state->group->autoscaled) return {KeepReason::NotAutoscaled};
  if (group_state->target <= group_state->group->min_size) return {KeepReason::NodeGroupMinSizeReached};
  if (node.terminating || std::ranges::any_of(node.taints, [](const Taint& each) {
        return each.key.text() == "ToBeDeletedByClusterAutoscaler";
      }))
    return {KeepReason::CurrentlyBeingDeleted};
  if (node.scale_down_disabled) return {KeepReason::ScaleDownDisabledAnnotation};
  const ScaleDownSettings settings =
      scale_down_settings(*group_state->group, cluster.snapshot().cluster_autoscaler.defaults);
  const auto share = [&](Symbol resource) {
    return share_requested(cluster, id, resource, settings.ignore_daemon_sets);
  };
  const bool gpu = has_gpu(node, cluster.snapshot().symbols);
  Verdict verdict{
      .utilization = gpu ? share(resource::nvidia_gpu) : std::max(share(resource::cpu), share(resource::memory)),
      .threshold = gpu ? settings.gpu_utilization_threshold : settings.utilization_threshold};
  if (verdict.utilization >= verdict.threshold) verdict.kept = KeepReason::NotUnderutilized;
  return verdict;
}

ScaleDown Loop::scale_down(const scheduler::EvictionAllowance& allowance, Time now, const std::set<NodeId>& frozen,
                           std::span<const NodeId> known, Drains drains) {
  const std::size_t most_unneeded_at_once =
      known.size() + 2 * static_cast<std::size_t>(std::max<std::int64_t>(settings_.max_deletions, 1));
  const Cluster& cluster = sandbox_.cluster();
  ScaleDown plan{.verdicts = IdVector<NodeId, Verdict>(cluster_.nodes().count, {KeepReason::NotUnneededOtherReason})};
  Drainability drain(cluster, allowance, now, drains);
  std::vector<NodeId> candidates;
  for (const NodeId id : started_) {
    Verdict& verdict = plan.verdicts[id] = check_eligibility(cluster, id, groups_.of(cluster[id].node->group));
    if (!verdict.kept && (halted_ || !settings_.scale_down)) verdict.kept = KeepReason::NotUnneededOtherReason;
    if (!verdict.kept && frozen.contains(id)) verdict.kept = KeepReason::Churn;
    if (!verdict.kept) candidates.push_back(id);
  }
  for (std::size_t i = 1; tie_breaker_.seeded() && i < candidates.size(); ++i)
    std::swap(candidates[i], candidates[tie_breaker_.pick(i + 1)]);
  std::stable_partition(candidates.begin(), candidates.end(), [&](NodeId id) { return contains(known, id); });
  const auto is_empty = [&](NodeId id) { return drain.pods_to_move(id).empty(); };
  std::stable_partition(candidates.begin(), candidates.end(), is_empty);

  std::vector<NodeId> destinations = started_;
  std::size_t turn = 0;
  for (const NodeId id : candidates) {
    Verdict& verdict = plan.verdicts[id];
    if (plan.unneeded.size() == most_unneeded_at_once) {
      plan.has_more = true;
      verdict.kept = KeepReason::NotUnneededOtherReason;
      continue;
    }
    const std::vector<PodId> pods = drain.pods_to_move(id);
    if (drain.find_blocker(id, verdict) || !find_places_for(sandbox_, id, pods, destinations, turn, verdict)) continue;
    for (const PodId pod : pods) drain.spend(pod);
    std::erase(destinations, id);
    plan.unneeded.push_back(id);
  }

  std::map<const GroupState*, std::int64_t> removed;
  Totals totals(cluster);
  for (const NodeId id : plan.unneeded) {
    const GroupState* group_state = groups_.of(cluster[id].node->group);
    if (group_state->target - ++removed[group_state] < group_state->group->min_size) {
      plan.verdicts[id].kept = KeepReason::NodeGroupMinSizeReached;
    } else if (!totals.remove(*cluster[id].node)) {
      plan.verdicts[id].kept = KeepReason::MinimalResourceLimitExceeded;
      --removed[group_state];
    }
  }
  std::erase_if(plan.unneeded, [&](NodeId id) { return plan.verdicts[id].kept.has_value(); });
  return plan;
}

}  // namespace sim::detail::autoscaler
