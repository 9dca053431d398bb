#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration poll_period = std::chrono::seconds(10);
/// Karpenter looks at every node again this often, even if it knows of no change.
constexpr Duration recheck_period = std::chrono::minutes(5);
/// How often it looks whether all NodeClaims have their instances, and whether a replacement has started.
constexpr Duration retry_period = std::chrono::seconds(1);
/// How long it searches for a single node to remove.
constexpr Duration search_timeout = std::chrono::minutes(3);
/// How long it waits for a replacement.
constexpr Duration command_timeout = std::chrono::minutes(10);

/// How often the pod garbage collector runs. It deletes a pod two or three runs after it has found its node gone.
constexpr Duration collection_period = std::chrono::seconds(20);

Removal removal_of(ActionKind kind) {
  if (kind == ActionKind::Empty) return Removal::Empty;
  return kind == ActionKind::Drift ? Removal::Drifted : Removal::Underutilized;
}

/// When the schedule of one of a pool's budgets next begins or ends.
std::optional<Time> next_budget_change(const NodePool& pool, Time now) {
  std::optional<Time> next;
  for (const NodeBudget& budget : pool.budgets) {
    const std::optional<Cron> cron = budget.schedule.empty() ? std::nullopt : Cron::parse(budget.schedule);
    for (const Duration shift : {Duration{}, budget.duration.value_or(Duration{})}) {
      const auto fires = cron ? cron->next(now - shift) : std::nullopt;
      if (fires && *fires + shift > now) next = std::min<Time>(next.value_or(Time::max()), *fires + shift);
    }
  }
  return next;
}

/// Whether budgets forbid all disruption for a reason now, and only such as have a schedule.
bool waits_for_a_window(const NodePool& pool, const char* reason, Time now) {
  const std::vector<NodeBudget> closed = filtered(pool.budgets, [&](const NodeBudget& each) {
    return each.nodes.value == 0 && (each.reasons.empty() || contains(each.reasons, reason)) &&
           disruption::is_active(each, now).value_or(false);
  });
  return !closed.empty() && std::ranges::none_of(closed, [](const NodeBudget& each) { return each.schedule.empty(); });
}

}  // namespace

void DisruptionLoop::begin() {
  free_at_ = jitter(poll_period);
  first_collection_ = jitter(collection_period);
}

void DisruptionLoop::notice() {
  if (!world_.runs_karpenter() || is_validating_) return;
  if (version_ != cluster_.version() || offerings_version_ != world_.versions().offerings ||
      run_.provisioning.is_stalled())
    poll_.set(tick_from(now(), poll_period, free_at_));
}

void DisruptionLoop::note_change() {
  exhausted_.clear();
  changed_at_ = now();
  skips_until_ = Duration::max();
}

void DisruptionLoop::note_orphaned_pods() {
  if (!world_.runs_karpenter()) return;
  const auto runs = 2 + static_cast<std::int64_t>(world_.tie_breaker().pick(2));
  events_.at(tick_from(now(), collection_period, first_collection_) + runs * collection_period, [this] {
    if (skips_until_ != Duration::max()) poll_.set(tick_from(now(), poll_period, free_at_));
    note_change();
  });
}

/// The end of a `consolidateAfter` is no change to Karpenter, so a node may wait up to five minutes more for its turn.
bool DisruptionLoop::skips(ActionKind method) {
  if (!contains(exhausted_, method)) return false;
  skips_until_ = std::min(skips_until_, tick_from(now(), recheck_period, changed_at_ + recheck_period));
  return true;
}

void DisruptionLoop::update_candidates() {
  disruption::Candidates& candidates = run_.candidates;
  candidates.catch_up(now());
  candidates.review(world_.allowance());
  for (const NodeId id : cluster_.nodes()) {
    disruption::Candidate& candidate = candidates[id];
    // Karpenter is busy with such a node for a while, and goes on to the others meanwhile.
    const std::optional<Duration> failed = run_.nodes[id].replacement_failed_at;
    const bool is_spared = failed && now() < *failed + delays_.avoid_offering;
    candidate.frozen =
        is_spared ? std::optional(disruption::DisruptionBlocker{KeepReason::LaunchFailed}) : std::nullopt;
    if (run_.nodes[id].nominated_until > now()) candidate.frozen = disruption::DisruptionBlocker{};
    if (const std::optional<Duration> since = run_.nodes[id].quiet_since(); since && candidate.pool != nullptr)
      candidate.consolidatable_at = candidate.rests_until =
          *since + candidate.pool->consolidate_after.value_or(Duration{});
  }
}

/// Whether a trial that failed for a node, whose pods are still the same, could go otherwise.
bool DisruptionLoop::may_succeed_now(NodeId node, std::span<const NodeId> changed) const {
  return std::ranges::any_of(cluster_[node].pods, [&](PodId pod) {
    const Shape& shape = cluster_.shape_of(pod);
    if (cluster_[pod].is_daemon) return false;
    return !shape.terms.empty() || !shape.spread.empty() || std::ranges::any_of(changed, [&](NodeId other) {
      return shape.requests.fits_in(cluster_[other].node->allocatable - cluster_[other].usage.requested);
    });
  });
}

/// In a large cluster a node that has failed waits until its own pods change, or all are looked at again.
void DisruptionLoop::forget_failures() {
  std::vector<NodeId> changed = cluster_.changed_since(version_);
  std::erase_if(changed, [&](NodeId id) { return !karpenter::NodeView::counts(cluster_[id]); });
  const bool is_small = !is_large();
  // A trial must also place the pods that wait or are being drained, so it may have failed for their sake.
  const bool is_due = is_busy_ || now() >= timer_at_;
  is_busy_ = !run_.drains.under_way().empty() || !run_.queue.unschedulable().empty();
  if (offerings_version_ != world_.versions().offerings || (is_small && is_due)) failures_.clear();
  std::erase_if(failures_, [&](const auto& key) {
    return std::any_of(key.begin(), key.end() - 1, [&](const auto& each) {
      return cluster_[each.first].version != each.second || (is_small && may_succeed_now(each.first, changed));
    });
  });
  if (failures_.empty()) std::tie(cleared_version_, cleared_at_) = std::pair(cluster_.version(), now());
}

disruption::Disruptor DisruptionLoop::consult() {
  update_candidates();
  return run_.engine.karpenter.disruptor(run_.candidates, run_.queue.unschedulable(), now());
}

void DisruptionLoop::turn() {
  if (is_validating_) return;
  if (now() < free_at_) return poll_.set(free_at_);
  if (run_.provisioning.is_stalled()) {
    free_at_ = now() + retry_period;
    return poll_.set(free_at_);
  }
  search_from(0);
}

void DisruptionLoop::search_from(std::size_t first) {
  if (now() >= skips_until_) {
    exhausted_.clear();
    skips_until_ = Duration::max();
  }
  forget_failures();
  std::tie(version_, offerings_version_) = std::pair(cluster_.version(), world_.versions().offerings);
  const Duration each_trial = delays_.trial_per_node * recorder_.nodes();
  const auto most_trials = static_cast<std::size_t>(search_timeout / std::max(each_trial, Duration(1)) + 10);
  disruption::Disruptor disruptor = consult();
  std::optional<disruption::Command> command;
  for (const ActionKind method : std::span(disruption::methods).subspan(first)) {
    if (skips(method)) continue;
    command = disruptor.decide_by(method, failures_, {most_trials, is_large()});
    if (command) break;
    if (disruptor.has_tried_all() && method != ActionKind::Drift) exhausted_.push_back(method);
  }

  const Duration thinking =
      std::chrono::round<std::chrono::seconds>(each_trial * static_cast<std::int64_t>(disruptor.trials()));
  free_at_ = now() + thinking + poll_period;
  if (!command) return first > 0 || disruptor.trials() >= most_trials ? poll_.set(free_at_) : rest();
  if (command->kind == ActionKind::Drift) return carry_out(*command);
  is_validating_ = true;
  const auto nodes = map_to_vector(command->nodes, [&](NodeId id) { return world_.handle(id); });
  events_.at(
      now() + thinking + delays_.validation, [this, found = std::move(*command), nodes] { validate(found, nodes); },
      EventQueue::Lane::Turn);
}

/// Those are the nodes that have drifted, that never finished starting, or that have seen two `consolidateAfter`s pass
/// and are in yet another.
void DisruptionLoop::examine_overdue(const std::function<void(NodeId, const disruption::DisruptionBlocker&)>& visit) {
  if (!world_.runs_karpenter()) return;
  update_candidates();
  std::optional<disruption::Disruptor> disruptor;
  for (const NodeId id : cluster_.nodes()) {
    const disruption::Candidate& candidate = run_.candidates[id];
    const NodeState& state = cluster_[id];
    if (state.phase != NodePhase::Joined || state.leaving() || candidate.pool == nullptr) continue;
    const Duration lived = now() - run_.nodes[id].initialized_at.value_or(Duration{});
    const Duration wait = candidate.pool->consolidate_after.value_or(Duration{});
    const bool waits_again = candidate.consolidatable_at > now() && wait >= recheck_period && lived > 2 * wait;
    const bool is_stuck = state.claim != nullptr && world_.faults().of_node_claim(state.claim->name);
    if (!candidate.drift && !is_stuck && !waits_again) continue;
    if (!disruptor) disruptor.emplace(consult());
    const disruption::DisruptionBlocker blocker = disruptor->examine(id);
    run_.engine.karpenter.set_last_decision(disruptor->take_simulation());
    if (candidate.drift || is_stuck || blocker.reason == KeepReason::ConsolidateAfter) visit(id, blocker);
  }
  run_.engine.karpenter.set_last_decision(nullptr);
}

/// Nothing can be done now, so it sleeps until a timer ends or the cluster changes.
void DisruptionLoop::rest() {
  if (cleared_version_ != version_) {
    const Duration recheck = cleared_at_ + recheck_period;
    if (recheck <= free_at_) failures_.clear();
    poll_.set(tick_from(recheck, poll_period, free_at_));
  }
  timer_at_ = std::min(next_timer(), skips_until_);
  if (timer_at_ != Duration::max()) poll_.set(tick_from(timer_at_, poll_period, free_at_));
}

/// When a `consolidateAfter` or a pod's protection next ends, or a budget's schedule begins or ends.
Duration DisruptionLoop::next_timer() {
  Duration next = Duration::max();
  const auto consider = [&](Duration time) {
    if (time > now()) next = std::min(next, time);
  };
  std::set<const NodePool*> rolling;
  for (const NodeId id : cluster_.nodes()) {
    const disruption::Candidate& candidate = run_.candidates[id];
    if (cluster_[id].phase == NodePhase::Gone || candidate.pool == nullptr) continue;
    consider(candidate.consolidatable_at);
    run_.note_activity(candidate.consolidatable_at);
    consider(candidate.rests_until);
    consider(run_.nodes[id].nominated_until);
    const Pod* blocking_pod =
        candidate.blocked && candidate.blocked->pod ? cluster_[candidate.blocked->pod].pod : nullptr;
    if (blocking_pod != nullptr && blocking_pod->started && blocking_pod->do_not_disrupt &&
        *blocking_pod->do_not_disrupt < longest_replay) {
      const Duration protected_until = *blocking_pod->started + *blocking_pod->do_not_disrupt - run_.start;
      consider(protected_until);
      if (candidate.drift) run_.note_roll(protected_until);
    }
    if (candidate.drift && !run_.candidates.standing_blocker(id, true)) rolling.insert(candidate.pool);
    // A budget may recover as a pod becomes ready, which changes no node.
    if (blocking_pod != nullptr && run_.pods.in_transit() > 0) consider(free_at_);
  }
  for (const NodePool& pool : snapshot_.pools) {
    const std::optional<Time> change = next_budget_change(pool, snapshot_.now);
    if (!change) continue;
    consider(*change - run_.start);
    wait_for_window(pool, rolling.contains(&pool), *change - run_.start);
  }
  return next;
}

/// Keeps the replay going until a pool's budgets next change, if a roll waits for that, or consolidation has not yet
/// had a turn.
void DisruptionLoop::wait_for_window(const NodePool& pool, bool is_rolling, Duration change) {
  const auto waits = [&](const char* reason) { return waits_for_a_window(pool, reason, snapshot_.now); };
  if (is_rolling && waits("Drifted")) run_.note_roll(change);
  if (!waits("Empty") && !waits("Underutilized")) had_a_window_.insert(pool.name);
  if (!had_a_window_.contains(pool.name)) run_.note_window(change);
}

void DisruptionLoop::validate(const disruption::Command& command, const std::vector<Handle<NodeId>>& nodes) {
  is_validating_ = false;
  const auto is_gone = [&](Handle<NodeId> node) { return !world_.find(node); };
  const std::optional<disruption::Command> confirmed =
      std::ranges::any_of(nodes, is_gone) ? std::nullopt : consult().confirm(command);
  if (confirmed) return carry_out(*confirmed);
  search_from(
      static_cast<std::size_t>(std::ranges::find(disruption::methods, command.kind) - disruption::methods.begin()) + 1);
}

void DisruptionLoop::carry_out(const disruption::Command& command) {
  const auto pending = std::make_shared<PendingCommand>(
      PendingCommand{map_to_vector(command.nodes, [&](NodeId id) { return world_.handle(id); }),
                     removal_of(command.kind), command.new_node_claims.size()});
  free_at_ = now();
  poll_.set(free_at_);
  run_.provisioning.nominate(command.nominations);
  if (command.new_node_claims.empty()) return conclude(*pending, true);

  for (const NodeId id : command.nodes) {
    world_.set_cordoned(id, true);
    run_.provisioning.note_taint(id);
  }
  for (const karpenter::PlannedNodeClaim& node_claim : command.new_node_claims) {
    run_.provisioning.create(node_claim, [this, pending, began = now()](bool has_started) {
      if (has_started && --pending->awaited > 0) return;
      events_.at(tick_from(now(), retry_period, began),
                 [this, pending, has_started] { conclude(*pending, has_started); });
    });
  }
  events_.after(command_timeout, [this, pending] { conclude(*pending, false); });
}

void DisruptionLoop::conclude(PendingCommand& pending, bool goes_ahead) {
  for (const Handle<NodeId> node : std::exchange(pending.nodes, {})) {
    if (!world_.find(node) || run_.nodes[node.id].drain) continue;
    if (goes_ahead) {
      run_.drains.begin(node.id, {pending.reason});
    } else {
      run_.drains.cancel(node.id);
      run_.nodes[node.id].replacement_failed_at = now();
    }
  }
}

}  // namespace sim::detail::timed
