#include "engine/scale_in.hpp"

#include "control/disruption/repacking.hpp"

namespace sim::detail {
namespace {

/// Only `consolidateAfter` depends on it.
constexpr Duration time_of_an_action = std::chrono::minutes(1);

}  // namespace

ScaleIn::ScaleIn(Rounds& engine)
    : engine_(engine),
      cluster_(engine.cluster_),
      record_(engine.record_),
      candidates_(cluster_, engine.catalog_, engine.instance_types_) {}

HourlyPrice ScaleIn::cost() const {
  HourlyPrice total;
  for (const NodeId id : cluster_.nodes()) {
    if (cluster_[id].phase != NodePhase::Gone) total += candidates_[id].cost();
  }
  return total;
}

ScaleIn::Mark ScaleIn::mark() const {
  return {record_.launches.size(), record_.displacements.size(), record_.placements.size()};
}

void ScaleIn::settle() {
  const Mark start = mark();
  ScaleInStep step;
  for (const NodeId id : cluster_.nodes()) {
    if (cluster_[id].phase != NodePhase::Gone && cluster_[id].leaving()) step.removed.push_back(id);
  }
  engine_.begin();
  if (engine_.autoscales() && engine_.options_.rounds != 1) engine_.provision(true, std::nullopt);
  std::erase_if(step.removed, [&](NodeId id) { return cluster_[id].phase != NodePhase::Gone; });
  close_step(std::move(step), start);
}

disruption::Disruptor ScaleIn::next_turn() {
  engine_.decision_.reset();
  if (std::exchange(engine_.survey_lasts_, true)) {
    engine_.cluster_state_->refresh();
  } else {
    engine_.cluster_state_ = std::make_unique<karpenter::ClusterState>(cluster_, engine_.instance_types_, engine_.ec2_,
                                                                       engine_.snapshot_.symbols, std::nullopt);
  }
  return {*engine_.cluster_state_, candidates_, engine_.tie_breaker_, engine_.unschedulable_pods(), now_};
}

void ScaleIn::run() {
  do {
    disrupt();
  } while (engine_.scales_groups() && shrink_groups() && engine_.runs_karpenter() && !engine_.options_.rounds);
}

bool ScaleIn::is_held_for_good(NodeId node) const {
  if (const autoscaler::GroupState* member = engine_.groups_->of(cluster_[node].node->group))
    return !member->group->autoscaled || cluster_[node].node->scale_down_disabled;
  const auto blocker = candidates_.standing_blocker(node, candidates_[node].drift.has_value());
  return !engine_.runs_karpenter() || (blocker && blocker->reason != KeepReason::NotInitialized);
}

void ScaleIn::disrupt() {
  const std::optional<int> rounds = engine_.options_.rounds;
  disruption::Failures failures;
  for (int actions = 0; engine_.runs_karpenter() && !record_.loops && actions != rounds;) {
    if (engine_.snapshot_.nodes.size() <= disruption::most_nodes_retried) failures.clear();
    const bool thorough = failures.empty();
    if (const std::optional<disruption::Command> command = next_turn().decide(failures)) {
      actions += carry_out(*command, actions + 1 == rounds) ? 1 : 0;
    } else if (rounds == 1 || !wait()) {
      if (thorough || rounds == 1) return;
      failures.clear();
    }
  }
}

void ScaleIn::repack(std::optional<double> seconds) {
  if (!engine_.runs_karpenter() || record_.loops) return;
  repacked_ = true;
  const disruption::Repacking plan = disruption::find_repacking(engine_.planning_context(cluster_, engine_.ec2_),
                                                                candidates_, engine_.options_, seconds);
  // A node is launched for the first action that needs it, unless a spread counts on its zone being there.
  const bool all_at_once = std::ranges::any_of(plan.assignment.placements, [&](const auto& seat) {
    return std::ranges::any_of(cluster_.shape_of(seat.first).spec->spread,
                               [](const SpreadConstraint& each) { return each.min_domains > 1; });
  });
  std::vector<NodeId> nodes(plan.assignment.bin_options.size());
  for (const disruption::Repacking::Stage& stage : plan.stages) {
    const Mark start = mark();
    const std::size_t first_node = cluster_.nodes().count;
    record_.packed_rounds = ++record_.rounds;
    for (const auto& [pod, place] : all_at_once ? plan.assignment.placements : stage.placements) {
      if (!nodes[place])
        nodes[place] = engine_.launch_bin(plan.translation->bin_options, plan.assignment.bin_options[place], {pod});
    }
    engine_.start_nodes(start.launches);
    engine_.start_daemons(first_node);
    engine_.schedule(false);
    for (const NodeId node : stage.nodes) remove(node);
    for (const auto& [pod, place] : stage.placements) {
      if (nodes[place]) engine_.bind(pod, nodes[place]);
    }
    close_step({ActionKind::Repack, stage.nodes}, start);
  }
}

/// Moves the clock to the end of the next `consolidateAfter`, if any is running.
bool ScaleIn::wait() {
  std::optional<Duration> next;
  for (const NodeId id : cluster_.nodes()) {
    for (const Duration end : {candidates_[id].consolidatable_at, candidates_[id].rests_until}) {
      if (end > now_ && cluster_[id].phase != NodePhase::Gone) next = std::min(next.value_or(end), end);
    }
  }
  now_ = next.value_or(now_);
  return next.has_value();
}

/// Returns false if a replacement could not be launched, in which case the nodes stay.
bool ScaleIn::carry_out(const disruption::Command& command, bool as_planned) {
  const Mark start = mark();
  ++record_.rounds;
  engine_.retry_ = false;
  for (const karpenter::PlannedNodeClaim& node_claim : command.new_node_claims) engine_.launch(node_claim);
  engine_.start_nodes(start.launches);
  const bool launched = record_.launches.size() - start.launches == command.new_node_claims.size();
  if (!launched) note_failed_launch(command);
  engine_.start_daemons(cluster_.nodes().count - (record_.launches.size() - start.launches));
  engine_.schedule(false);
  const std::vector<NodeId> removed = launched ? command.nodes : std::vector<NodeId>{};
  for (const NodeId node : removed) remove(node);

  if (as_planned && launched) bind_as_planned(command, start);
  engine_.schedule(true);
  const std::vector<PodId> refused = engine_.unschedulable_pods();
  engine_.progressed_ = true;
  if (!record_.cut_short && !refused.empty()) engine_.provision(false, std::nullopt);
  now_ += time_of_an_action;
  close_step({command.kind, removed}, start);
  if (launched && command.kind != ActionKind::Drift) watch_for_churn(steps_.back(), refused);
  return launched;
}

/// Karpenter tries again with what it has learnt from EC2, but a removal makes it forget, so that needs an end.
void ScaleIn::note_failed_launch(const disruption::Command& command) {
  for (const karpenter::PlannedNodeClaim& node_claim : command.new_node_claims) {
    for (const PodId pod : node_claim.pods) record_.pods[pod].cause.reset();
  }
  for (const NodeId node : command.nodes) {
    if (!engine_.retry_ || ++failed_launches_[node] > 2)
      candidates_[node].frozen = disruption::DisruptionBlocker{KeepReason::LaunchFailed};
  }
}

void ScaleIn::bind_as_planned(const disruption::Command& command, const Mark& start) {
  std::vector<std::pair<PodId, NodeId>> placements = command.nominations;
  for (std::size_t i = start.launches; i < record_.launches.size(); ++i) {
    for (const PodId pod : record_.launches[i].planned) placements.emplace_back(pod, record_.launches[i].node);
  }
  for (const auto& [pod, node] : placements) {
    if (record_.pods[pod].phase == PodPhase::Waiting && !cluster_[pod].node) engine_.bind(pod, node);
  }
  record_.cut_short = true;
}

/// A pod without a controller is moved like any other, though nothing would create it again. The report warns of that.
void ScaleIn::remove(NodeId node) {
  const scheduler::EvictionAllowance allowance = engine_.allowance_;  // a drain waits for each budget to recover
  for (const PodId pod : std::vector(cluster_[node].pods)) {
    engine_.evict(pod, {});
    const Pod& evicted = *cluster_[pod].pod;
    if (evicted.terminating || evicted.owner.kind != WorkloadKind::None) continue;
    record_.pods[pod].phase = PodPhase::Waiting;
    if (!contains(engine_.queue_, pod)) engine_.queue_.push_back(pod);
  }
  engine_.allowance_ = allowance;
  for (const PodId pod : engine_.queue_) {
    if (engine_.is_daemon(pod) && record_.pods[pod].node == node) record_.pods[pod] = {.phase = PodPhase::Gone};
  }
  if (autoscaler::GroupState* member = engine_.groups_->of(cluster_[node].node->group)) {
    member->count(*cluster_[node].node, -1);
    --member->target;
  }
  engine_.ec2_.terminate(node, *cluster_[node].node);
  cluster_.set_node(node, cluster_[node].node, NodePhase::Gone);
}

void ScaleIn::close_step(ScaleInStep step, const Mark& start) {
  const std::size_t last_launched = record_.launches.empty() ? 0 : record_.launches.back().node.index();
  for (const NodeId id : cluster_.nodes()) {  // the repeat of a loop, which the record leaves out
    if (record_.loops && id.index() > last_launched && cluster_[id].phase == NodePhase::Launched &&
        cluster_[id].claim == nullptr)
      cluster_.set_node(id, cluster_[id].node, NodePhase::Gone);
  }
  candidates_.catch_up(now_);
  for (const NodeId node : step.removed) step.saving += candidates_[node].cost();
  for (std::size_t i = start.launches; i < record_.launches.size(); ++i) {
    step.launches.emplace_back(i, cluster_[record_.launches[i].node].usage.requested);
    step.saving.nano_usd -= candidates_[record_.launches[i].node].cost().nano_usd;
  }
  std::map<PodId, NodeId> origins;
  for (std::size_t i = start.displacements; i < record_.displacements.size(); ++i)
    origins.try_emplace(record_.displacements[i].pod, record_.displacements[i].node);
  for (std::size_t i = start.placements; i < record_.placements.size(); ++i) origins.try_emplace(record_.placements[i]);
  for (const auto& [pod, from] : origins) {
    if (!engine_.is_daemon(pod) && record_.pods[pod].phase != PodPhase::Gone)
      step.moves.push_back({pod, from, cluster_[pod].node});
  }
  if (!step.removed.empty() || !step.launches.empty() || !step.moves.empty()) steps_.push_back(std::move(step));
}

/// An action saves nothing if kube-scheduler refuses pods that Karpenter had counted on placing, and they get new
/// nodes. If just the same has happened before, or it keeps happening to a pod, the run leaves them alone from then on.
void ScaleIn::watch_for_churn(const ScaleInStep& step, const std::vector<PodId>& refused) {
  constexpr int most_strikes = 6;
  if (step.saving.nano_usd > 0 || step.launches.empty()) return;
  const bool is_repeat = !fruitless_.emplace(map_to_vector(step.moves, &ScaleInStep::Move::pod), step.saving).second;
  std::optional<disruption::DisruptionBlocker> churn;
  for (const PodId pod : refused) {
    if (cluster_[pod].node && (++strikes_[pod] > most_strikes || is_repeat))
      churn = disruption::DisruptionBlocker{KeepReason::Churn, pod};
  }
  if (std::ranges::none_of(refused, [&](PodId pod) { return static_cast<bool>(cluster_[pod].node); }))
    churn = disruption::DisruptionBlocker{KeepReason::Churn};
  for (const auto& launch : step.launches) candidates_[record_.launches[launch.first].node].frozen = churn;
}

disruption::DisruptionBlocker ScaleIn::hold_after_packing(NodeId node) const {
  const disruption::Candidate& candidate = candidates_[node];
  if (const auto blocker = candidates_.standing_blocker(node, candidate.drift.has_value())) return *blocker;
  return candidate.blocked.value_or(disruption::DisruptionBlocker{
      candidates_.budgets(candidate.reason_to_go())[candidate.pool] == 0 ? KeepReason::NodePoolBudget
                                                                         : KeepReason::NoCheaperPacking});
}

void ScaleIn::examine(const std::function<void(NodeId, const disruption::DisruptionBlocker&)>& visit) {
  disruption::Disruptor disruptor = next_turn();
  for (const NodeId id : cluster_.nodes()) {
    if (cluster_[id].phase == NodePhase::Gone) continue;
    disruption::DisruptionBlocker blocker{KeepReason::NotManaged};
    if (engine_.runs_karpenter()) blocker = repacked_ ? hold_after_packing(id) : disruptor.examine(id);
    engine_.decision_ = disruptor.take_simulation();
    visit(id, blocker);
  }
  engine_.decision_.reset();
  if (engine_.runs_karpenter()) engine_.consult_karpenter(engine_.unschedulable_pods());
}

}  // namespace sim::detail
