#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

bool Drains::is_karpenters(NodeId id) const { return run_.candidates[id].pool != nullptr; }

void Drains::begin(NodeId id, Eviction eviction, std::optional<Duration> timeout) {
  NodeLife& life = run_.nodes[id];
  if (life.drain) return;
  world_.set_cordoned(id, true);
  run_.nodes.note_departure(id);
  run_.provisioning.note_taint(id);
  run_.disruption.note_change();
  NodeLife::Drain& drain = life.drain.emplace(NodeLife::Drain{eviction, now()});
  draining_.push_back(world_.handle(id));
  is_any_due_ = true;
  recorder_.note(Happening::NodeDraining, to_string(eviction.reason), life.name);

  const auto remove = [this, id, eviction] { run_.nodes.remove(id, eviction); };
  // Its pods never confirm that they have stopped, and the autoscaler gives up on them.
  if (world_[id].is_lost) return later(id, run_.sampler.draw(delays_.lost_node), remove);
  if (!is_karpenters(id) && is_voluntary(eviction.reason)) {
    const ClusterAutoscalerSettings& settings = snapshot_.cluster_autoscaler;
    drain.began += settings.delay_after_taint;
    drain.eviction.longest_grace = std::chrono::seconds(std::max<std::int64_t>(settings.max_grace_seconds, 0));
  }
  if (const std::optional<Duration> grace = timeout ? timeout : run_.candidates[id].grace_period) {
    const NodeClaim* claim = cluster_[id].claim;
    drain.deadline = *grace + (claim != nullptr && claim->deleted ? *claim->deleted - run_.start : now());
    later(id, drain.deadline - now(), remove);
    // A replay without a duration waits for the deadline only if the drain is held up.
    later(id, std::chrono::minutes(30), [this, id, deadline = drain.deadline] {
      if (run_.nodes.is_outdated(id)) run_.note_roll(deadline);
    });
  }
}

void Drains::cancel(NodeId id) {
  run_.nodes[id].drain.reset();
  world_.set_cordoned(id, false);
  std::erase_if(draining_, [&](Handle<NodeId> each) { return each.id == id; });
}

void Drains::wake(NodeId id) {
  if (std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain) is_any_due_ = drain->is_due = true;
}

void Drains::wake_all() {
  for (const Handle<NodeId> node : draining_) wake(node.id);
}

bool Drains::progress() {
  if (!is_any_due_) return false;
  is_any_due_ = false;
  std::erase_if(draining_, [&](Handle<NodeId> each) { return !world_.find(each); });
  for (const NodeId id : under_way()) advance(id);
  return true;
}

std::vector<NodeId> Drains::under_way() const {
  std::vector<NodeId> ids;
  for (const Handle<NodeId> node : draining_) {
    if (world_.find(node)) ids.push_back(node.id);
  }
  return ids;
}

std::optional<Replay::Finding> Drains::protection_of(NodeId id, PodId pod) const {
  const Pod& object = *cluster_[pod].pod;
  if (world_[pod].phase == PodPhase::Terminating) return std::nullopt;
  Replay::Finding finding{.object = "Node " + cluster_[id].node->name.str()};
  if (is_karpenters(id) && disruption::refuses_disruption(object, snapshot_.now)) {
    finding.message = object.full_name() + " has the annotation karpenter.sh/do-not-disrupt";
    finding.blocker = cluster_.shapes().owners().workload_name(object);
    finding.ends_by_itself = object.owner.kind == WorkloadKind::Job;
    return finding;
  }
  if (run_.budgets.allows_evicting(pod)) return std::nullopt;
  const std::vector<Symbol> budgets = run_.budgets.names_of_budgets(pod);
  finding.blocker = fmt::format("PodDisruptionBudget {}/{}", object.ns, budgets.front());
  finding.message =
      budgets.size() > 1
          ? fmt::format(
                "{} is under the PodDisruptionBudgets {}, and the API server evicts no pod that is under several",
                object.full_name(), fmt::join(budgets, " and "))
          : fmt::format("{} is under PodDisruptionBudget {}, which allows no eviction", object.full_name(),
                        budgets.front());
  return finding;
}

void Drains::report_if_blocked(NodeId id) {
  const std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  if (!drain || (is_karpenters(id) && now() - drain->began < std::chrono::minutes(2))) return;
  for (const PodId pod : world_.next_to_evict(id)) {
    std::optional<Replay::Finding> finding = protection_of(id, pod);
    if (!finding) continue;
    finding->kind = Replay::Finding::Kind::DrainBlocked;
    finding->message.insert(0, fmt::format("its drain has not ended after {}, as ", describe(now() - drain->began)));
    return recorder_.note_finding(std::move(*finding));
  }
}

void Drains::wake_at(NodeId id, Duration time) {
  std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  if (!drain || (drain->wakes_at > now() && drain->wakes_at <= time)) return;
  drain->wakes_at = time;
  later(id, time - now(), [this, id] { wake(id); });
}

void Drains::advance(NodeId id) {
  std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  if (!drain || !drain->is_due || drain->is_over || world_[id].is_lost) return;
  drain->is_due = false;
  if (now() < drain->began) return wake_at(id, drain->began);
  if (drain->deadline != Duration::max()) delete_before_deadline(id);
  const std::vector<PodId> pods = world_.next_to_evict(id);
  pods.empty() ? finish(id) : evict(id, pods);
}

/// Karpenter deletes each pod early enough for it to have its whole grace period, whatever protects it.
void Drains::delete_before_deadline(NodeId id) {
  const std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  for (const PodId each : std::vector(cluster_[id].pods)) {
    const Pod& pod = *cluster_[each].pod;
    if (!drain || pod.is_tied_to_node() || disruption::stays_to_the_end(pod)) continue;
    const Duration due = drain->deadline - pod.grace_period;
    if (due > now()) {
      wake_at(id, due);
      continue;
    }
    if (std::optional<Replay::Finding> finding = protection_of(id, each)) {
      finding->kind = Replay::Finding::Kind::DrainForced;
      finding->message.insert(0, fmt::format("its pods are deleted after {}, though ", describe(now() - drain->began)));
      recorder_.note_finding(std::move(*finding));
    }
    run_.pods.evict(each, drain->eviction);
  }
}

/// After a refusal Karpenter waits 100 ms, and twice as long each time, up to 10 s. Other drains always wait 10 s.
Duration Drains::next_try(NodeId id) const {
  constexpr Duration longest_wait = std::chrono::seconds(10);
  const std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  Duration time = drain ? drain->refused_at.value_or(now()) : now();
  for (Duration wait(100); is_karpenters(id) && wait < longest_wait && time < now(); wait *= 2) time += wait;
  return tick_from(now(), longest_wait, time);
}

void Drains::evict(NodeId id, std::span<const PodId> pods) {
  std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain;
  if (!drain) return;
  const Duration due = next_try(id);
  bool is_refused = false;
  for (const PodId each : pods) {
    const Pod& pod = *cluster_[each].pod;
    if (world_[each].phase == PodPhase::Terminating) continue;
    if (is_karpenters(id) && disruption::refuses_disruption(pod, snapshot_.now)) {
      if (pod.started && pod.do_not_disrupt < longest_replay)
        wake_at(id, *pod.started + *pod.do_not_disrupt - run_.start);
    } else if (!run_.budgets.allows_evicting(each)) {
      is_refused = true;
    } else if (due > now()) {
      return wake_at(id, due);
    } else {
      run_.pods.evict(each, drain->eviction);
    }
  }
  drain->refused_at = is_refused ? std::optional(drain->refused_at.value_or(now())) : std::nullopt;
}

/// Karpenter looks at a drain every second, and sees a pod gone only at the next look. It takes at least five over it,
/// and evicts the pods of DaemonSets last. Cluster Autoscaler looks every five seconds.
void Drains::finish(NodeId id) {
  using std::chrono::seconds;
  NodeLife& life = run_.nodes[id];
  if (!life.drain) return;
  life.drain->is_over = true;
  Duration end = tick_from(now(), seconds(5), life.drain->began);
  // EKS gives the load balancers a minute to let go of the node.
  if (life.drain->eviction.reason == Removal::Updated) end += seconds(60);
  if (is_karpenters(id)) {
    Duration stopping{};
    for (const PodId pod : cluster_[id].pods) {
      if (cluster_[pod].is_daemon && !disruption::stays_to_the_end(*cluster_[pod].pod))
        stopping = std::max(stopping, run_.pods.time_to_stop(pod));
    }
    end = tick_from(std::max(now() + stopping + Duration(1), life.detached_at), seconds(1),
                    life.drain->began + seconds(5));
  }
  later(id, std::max(end, life.detached_at) - now() + run_.sampler.draw(delays_.termination),
        [this, id, eviction = life.drain->eviction] { run_.nodes.remove(id, eviction); });
}

}  // namespace sim::detail::timed
