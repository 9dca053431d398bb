// Cluster Autoscaler's scale-down, in rounds.

#include "engine/rounds/scale_in.hpp"

namespace sim::detail {

autoscaler::ScaleDown ScaleIn::plan_scale_down() {
  const auto loop = engine_.cluster_autoscaler.scan(rounds_.unschedulable_pods());
  const bool grows = !loop->scale_up().empty();
  // A run that stops at the first scan reports what that finds, before any drain has had the chance to fail.
  const auto drains = world_.options().rounds == 1 ? autoscaler::Drains::AsPlanned : autoscaler::Drains::MustSucceed;
  autoscaler::ScaleDown plan =
      loop->scale_down(world_.allowance(), world_.snapshot().now + now_, churning_, {}, drains);
  if (!grows) return plan;
  // A scan that scales up does not scale down.
  for (const NodeId node : plan.unneeded) plan.verdicts[node].kept = KeepReason::NotUnneededOtherReason;
  plan.unneeded.clear();
  return plan;
}

/// kube-scheduler finds the pods their nodes, which need not be those of the plan. Only a run that stops here takes the
/// plan's.
void ScaleIn::scale_down(NodeId node, bool is_last_round) {
  const Mark start = mark();
  remove(node);
  if (is_last_round) {
    for (const auto& [pod, target] : verdicts_.verdicts[node].moves) {
      if (world_[pod].phase == PodPhase::Pending) rounds_.bind(pod, target);
    }
  } else {
    rounds_.schedule(Rounds::Retry::Yes);
    if (log_.displacements.size() > start.displacements && !rounds_.unschedulable_pods().empty())
      rounds_.provision_again();
  }
  const bool was_empty = log_.displacements.size() == start.displacements;
  close_step({was_empty ? ActionKind::Empty : ActionKind::Underutilized, {node}}, start);
  steps_.back().at = now_;
  for (std::size_t i = start.launches; i < log_.launches.size(); ++i) {
    churning_.insert(log_.launches[i].node);
    engine_.cluster_autoscaler.note_scale_up(now_);
  }
}

bool ScaleIn::shrink_groups() {
  ClusterAutoscalerRunner& autoscaler = engine_.cluster_autoscaler;
  const std::optional<int> rounds = world_.options().rounds;
  const std::size_t steps_before = steps_.size();
  if (!autoscaler.has_scaled_up() && std::ranges::any_of(log_.launches, &Launch::by_group))
    autoscaler.note_scale_up(now_);
  Duration since = now_;
  for (int scans = 0; scans != rounds && !log_.loops; ++scans) {
    verdicts_ = plan_scale_down();
    const std::vector<NodeId>& nodes = verdicts_.unneeded;
    if (nodes.empty()) break;
    const bool is_last_round = scans + 1 == rounds;
    for (const NodeId node : nodes) autoscaler.set_deletion_candidate(node, true);
    const std::uint64_t marked = cluster_.version();
    for (const NodeId node : nodes) {
      // A node that has got pods since the scan is no longer known to be unneeded.
      if (!is_last_round && cluster_[node].version > marked) break;
      now_ = std::max(now_, autoscaler.removal_time(node, since));
      scale_down(node, is_last_round);
    }
    for (const NodeId node : nodes) autoscaler.set_deletion_candidate(node, false);
    if (!verdicts_.has_more) since = now_;
  }
  return steps_.size() > steps_before;
}

const autoscaler::Verdict* ScaleIn::verdict_on(NodeId node) const {
  static const autoscaler::Verdict unexamined{KeepReason::NotUnneededOtherReason};
  if (!world_.scales_groups() || (world_.runs_karpenter() && candidates_[node].pool != nullptr)) return nullptr;
  const bool known = node.index() < verdicts_.verdicts.size() && verdicts_.verdicts[node].kept;
  return known ? &verdicts_.verdicts[node] : &unexamined;
}

}  // namespace sim::detail
