#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration poll_period = std::chrono::seconds(10);
/// Karpenter looks at every node again this often, even if it knows of no change.
constexpr Duration recheck_period = std::chrono::minutes(5);
/// How long it searches for a single node to remove, and waits for a replacement.
constexpr Duration search_timeout = std::chrono::minutes(3);
constexpr Duration command_timeout = std::chrono::minutes(10);

}  // namespace

DisruptionLoop::DisruptionLoop(TimedRun& world) : world_(world), poll_(world.events, [this] { turn(); }) {}

void DisruptionLoop::notice() {
  if (!world_.engine.runs_karpenter() || is_validating_) return;
  if (version_ != world_.cluster.version() || offerings_version_ != world_.offerings_version())
    poll_.set(tick_from(world_.now(), poll_period, free_at_));
}

/// Until the scenario first changes anything, each action is over before the next is sought, as in `consolidate`.
bool DisruptionLoop::must_wait() const {
  if (world_.provisioning.is_stalled()) return true;
  return world_.is_undisturbed() && world_.now() < acted_at_ + command_timeout &&
         (world_.provisioning.has_batch() || world_.nodes.any_starting() || world_.pods.in_transit() > 0 ||
          !world_.drains.under_way().empty());
}

void DisruptionLoop::update_ledger() {
  disruption::Candidates& candidates = world_.candidates;
  candidates.catch_up(world_.now());
  candidates.review(world_.allowance);
  for (const NodeId id : world_.cluster.nodes()) {
    disruption::Candidate& candidate = candidates[id];
    // Karpenter is busy with such a node for a while, and goes on to the others meanwhile.
    const std::optional<Duration> failed = world_.nodes[id].replacement_failed_at;
    const bool is_spared = failed && (world_.is_undisturbed() || world_.now() < *failed + world_.delays.avoid_offering);
    candidate.frozen =
        is_spared ? std::optional(disruption::DisruptionBlocker{KeepReason::LaunchFailed}) : std::nullopt;
    if (const std::optional<Duration> event = world_.nodes[id].last_pod_event; event && candidate.pool != nullptr)
      candidate.consolidatable_at = candidate.rests_until =
          *event + candidate.pool->consolidate_after.value_or(Duration{});
  }
  for (const NodeId id : world_.provisioning.nominated()) candidates[id].frozen = disruption::DisruptionBlocker{};
}

/// Whether a trial that failed for a node, whose pods are still the same, could go otherwise.
bool DisruptionLoop::may_succeed_now(NodeId node, std::span<const NodeId> changed) const {
  const Cluster& cluster = world_.cluster;
  return std::ranges::any_of(cluster[node].pods, [&](PodId pod) {
    const Shape& shape = cluster.shape_of(pod);
    if (cluster[pod].is_daemon) return false;
    return !shape.terms.empty() || !shape.spread.empty() || std::ranges::any_of(changed, [&](NodeId other) {
      return shape.requests.fits_in(cluster[other].node->allocatable - cluster[other].usage.requested);
    });
  });
}

/// In a large cluster a node that has failed waits until its own pods change, or all are looked at again.
void DisruptionLoop::forget_failures() {
  const Cluster& cluster = world_.cluster;
  std::vector<NodeId> changed;
  std::size_t nodes = 0;
  for (const NodeId id : cluster.nodes()) {
    if (!karpenter::NodeView::counts(cluster[id])) continue;
    ++nodes;
    if (cluster[id].version > version_) changed.push_back(id);
  }
  const bool is_small = nodes <= disruption::most_nodes_retried;
  // A trial must also place the pods that wait or are being drained, so it may have failed for their sake.
  const bool was_busy =
      std::exchange(is_busy_, !world_.drains.under_way().empty() || !world_.queue.unschedulable().empty());
  const bool is_due = was_busy || world_.now() >= timer_at_ || world_.is_undisturbed();
  if (offerings_version_ != world_.offerings_version() || (is_small && is_due)) failures_.clear();
  std::erase_if(failures_, [&](const auto& key) {
    return std::any_of(key.begin(), key.end() - 1, [&](const auto& each) {
      return cluster[each.first].version != each.second || (is_small && may_succeed_now(each.first, changed));
    });
  });
  if (failures_.empty()) std::tie(cleared_version_, cleared_at_) = std::pair(cluster.version(), world_.now());
}

disruption::Disruptor DisruptionLoop::consult() {
  update_ledger();
  return {world_.cluster_state(), world_.candidates, world_.tie_breaker, world_.queue.unschedulable(), world_.now()};
}

void DisruptionLoop::turn() {
  if (is_validating_) return;
  if (world_.now() < free_at_) return poll_.set(free_at_);
  if (must_wait()) {
    free_at_ = world_.now() + poll_period;
    return poll_.set(free_at_);
  }
  forget_failures();
  std::tie(version_, offerings_version_) = std::pair(world_.cluster.version(), world_.offerings_version());
  const Duration each_trial = world_.delays.trial_per_node * world_.recorder.nodes();
  const auto most_trials = static_cast<std::size_t>(search_timeout / std::max(each_trial, Duration(1)) + 10);
  disruption::Disruptor disruptor = consult();
  const bool is_large = world_.recorder.nodes() > static_cast<std::int64_t>(disruption::most_nodes_retried);
  std::optional<disruption::Command> command =
      disruptor.decide(failures_, {most_trials, is_large && !world_.is_undisturbed()});
  const Duration thinking =
      std::chrono::round<std::chrono::seconds>(each_trial * static_cast<std::int64_t>(disruptor.trials()));
  free_at_ = world_.now() + thinking + poll_period;
  if (!command) return disruptor.trials() >= most_trials ? poll_.set(free_at_) : rest();

  is_validating_ = true;
  const auto nodes = map_to_vector(command->nodes, [&](NodeId id) { return world_.nodes.handle(id); });
  world_.events.at(
      world_.now() + thinking + (command->kind == ActionKind::Drift ? Duration{} : world_.delays.validation),
      [this, found = std::move(*command), nodes] { validate(found, nodes); }, EventQueue::Lane::Turn);
}

void DisruptionLoop::rest() {
  if (cleared_version_ != version_) {
    const Duration recheck = world_.is_undisturbed() ? Duration{} : cleared_at_ + recheck_period;
    if (recheck <= free_at_) failures_.clear();
    poll_.set(tick_from(recheck, poll_period, free_at_));
  }
  timer_at_ = next_timer();
  if (timer_at_ != Duration::max()) poll_.set(tick_from(timer_at_, poll_period, free_at_));
}

/// When a `consolidateAfter` or a pod's protection next ends, or a budget's schedule begins or ends.
Duration DisruptionLoop::next_timer() const {
  Duration next = Duration::max();
  const auto consider = [&](Duration time) {
    if (time > world_.now()) next = std::min(next, time);
  };
  for (const NodeId id : world_.cluster.nodes()) {
    const disruption::Candidate& candidate = world_.candidates[id];
    if (world_.cluster[id].phase == NodePhase::Gone || candidate.pool == nullptr) continue;
    consider(candidate.consolidatable_at);
    world_.note_activity(candidate.consolidatable_at);
    consider(candidate.rests_until);
    const Pod* guarded =
        candidate.blocked && candidate.blocked->pod ? world_.cluster[candidate.blocked->pod].pod : nullptr;
    if (guarded != nullptr && guarded->started && guarded->do_not_disrupt && *guarded->do_not_disrupt < longest_replay)
      consider(*guarded->started + *guarded->do_not_disrupt - world_.start);
    // A budget may recover as a pod becomes ready, which changes no node.
    if (guarded != nullptr && world_.pods.in_transit() > 0) consider(free_at_);
  }
  for (const NodePool& pool : world_.snapshot.pools) {
    for (const NodeBudget& budget : pool.budgets) {
      const std::optional<Cron> cron = budget.schedule.empty() ? std::nullopt : Cron::parse(budget.schedule);
      for (const Duration shift : {Duration{}, budget.duration.value_or(Duration{})}) {
        if (const auto fires = cron ? cron->next(world_.snapshot.now - shift) : std::nullopt)
          consider(*fires + shift - world_.start);
      }
    }
  }
  return next;
}

void DisruptionLoop::validate(const disruption::Command& command, const std::vector<Handle<NodeId>>& nodes) {
  is_validating_ = false;
  free_at_ = world_.now() + poll_period;
  poll_.set(free_at_);
  const auto is_gone = [&](Handle<NodeId> node) { return !world_.nodes.find(node); };
  if (world_.provisioning.is_stalled() || std::ranges::any_of(nodes, is_gone)) return;
  const std::optional<disruption::Command> confirmed = consult().confirm(command);
  if (!confirmed) return;
  carry_out(*confirmed, world_.cluster_state().sets);
  acted_at_ = free_at_ = world_.now();
  poll_.set(free_at_);
}

void DisruptionLoop::carry_out(const disruption::Command& command, const karpenter::RequirementSets& sets) {
  const auto pending = std::make_shared<PendingCommand>(
      PendingCommand{map_to_vector(command.nodes, [&](NodeId id) { return world_.nodes.handle(id); }),
                     {std::string(disruption::reason_of(command.kind)), nullptr, true},
                     command.new_node_claims.size()});
  for (const NodeId id : command.nodes) world_.drains.cordon(id);
  if (command.new_node_claims.empty()) return conclude(*pending, true);
  for (const karpenter::PlannedNodeClaim& node_claim : command.new_node_claims) {
    world_.provisioning.order(node_claim, sets[node_claim.requirements], [this, pending](bool is_ready) {
      if (!is_ready || --pending->awaited == 0) conclude(*pending, is_ready);
    });
  }
  world_.events.after(command_timeout, [this, pending] { conclude(*pending, false); });
}

void DisruptionLoop::conclude(PendingCommand& pending, bool goes_ahead) {
  for (const Handle<NodeId> node : std::exchange(pending.nodes, {})) {
    if (!world_.nodes.find(node) || world_.nodes[node.id].drain) continue;
    if (goes_ahead) {
      world_.drains.begin(node.id, pending.reason);
    } else {
      world_.drains.uncordon(node.id);
      world_.nodes[node.id].replacement_failed_at = world_.now();
    }
  }
}

}  // namespace sim::detail::timed
