// Carries out Cluster Autoscaler's scale-downs.

#include "engine/scale_in.hpp"

namespace sim::detail {

autoscaler::ScaleDown ScaleIn::plan_scale_down() {
  const auto loop = engine_.consult_autoscaler(engine_.unschedulable_pods());
  const bool grows = !loop->scale_up().empty();
  autoscaler::ScaleDown plan = loop->scale_down(engine_.allowance_, engine_.snapshot_.now + now_, churning_);
  // A loop that scales up does not scale down.
  for (const NodeId node : grows ? std::exchange(plan.unneeded, {}) : std::vector<NodeId>{})
    plan.verdicts[node].kept = KeepReason::NotUnneededOtherReason;
  return plan;
}

void ScaleIn::mark_candidates(std::span<const NodeId> nodes, bool on) {
  const Taint soft = autoscaler::candidate_taint(engine_.snapshot_.symbols);
  for (const NodeId id : nodes) {
    auto node = std::make_shared<Node>(*cluster_[id].node);
    std::erase(node->taints, soft);
    if (on) node->taints.push_back(soft);
    cluster_.set_node(id, std::move(node), cluster_[id].phase);
  }
}

void ScaleIn::wait_until_unneeded(NodeId node, Duration since) {
  const ClusterAutoscalerSettings& settings = engine_.snapshot_.cluster_autoscaler;
  const ScaleDownSettings own =
      autoscaler::scale_down_settings(*engine_.groups_->of(cluster_[node].node->group)->group, settings.defaults);
  now_ = std::max(now_, since + (cluster_[node].digest.ready ? own.unneeded_time : own.unready_time));
  if (grown_at_) now_ = std::max(now_, *grown_at_ + settings.delay_after_add);
}

/// kube-scheduler finds the pods their places, which need not be those of the plan.
void ScaleIn::drain(NodeId node, const autoscaler::Verdict& verdict, bool as_planned) {
  const Mark start = mark();
  remove(node);
  for (const auto& [pod, target] : as_planned ? verdict.moves : decltype(verdict.moves){}) {
    if (record_.pods[pod].phase == PodPhase::Waiting) engine_.bind(pod, target);
  }
  if (!as_planned) engine_.schedule(true);
  engine_.progressed_ = true;
  if (!as_planned && record_.displacements.size() > start.displacements && !engine_.unschedulable_pods().empty())
    engine_.provision(false, std::nullopt);
  close_step(
      {record_.displacements.size() == start.displacements ? ActionKind::Empty : ActionKind::Underutilized, {node}},
      start);
  steps_.back().at = now_;
  for (std::size_t i = start.launches; i < record_.launches.size(); ++i) {
    churning_.insert(record_.launches[i].node);
    grown_at_ = now_;
  }
}

bool ScaleIn::shrink_groups() {
  const std::optional<int> rounds = engine_.options_.rounds;
  const std::size_t steps_before = steps_.size();
  if (!grown_at_ && std::ranges::any_of(record_.launches, &Launch::by_group)) grown_at_ = now_;
  Duration since = now_;
  for (int loops = 0; loops != rounds && !record_.loops; ++loops) {
    verdicts_ = plan_scale_down();
    const std::vector<NodeId>& nodes = verdicts_->unneeded;
    if (nodes.empty()) break;
    const bool as_planned = loops + 1 == rounds;
    mark_candidates(nodes, true);
    const auto versions = map_to_vector(nodes, [&](NodeId node) { return cluster_[node].version; });
    // A node that has got pods since is no longer known to be unneeded.
    for (std::size_t i = 0; i < nodes.size() && (as_planned || cluster_[nodes[i]].version == versions[i]); ++i) {
      wait_until_unneeded(nodes[i], since);
      drain(nodes[i], verdicts_->verdicts[nodes[i]], as_planned);
    }
    mark_candidates(nodes, false);
    if (!verdicts_->has_more) since = now_;
  }
  return steps_.size() > steps_before;
}

const autoscaler::Verdict* ScaleIn::verdict_on(NodeId node) const {
  static const autoscaler::Verdict unexamined{KeepReason::NotUnneededOtherReason};
  if (!engine_.scales_groups() || (engine_.runs_karpenter() && candidates_[node].pool != nullptr)) return nullptr;
  const bool known = verdicts_ && node.index() < verdicts_->verdicts.size() && verdicts_->verdicts[node].kept;
  return known ? &verdicts_->verdicts[node] : &unexamined;
}

}  // namespace sim::detail
