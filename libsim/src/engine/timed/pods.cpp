#include "sim/detail/workloads/displacement.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

/// Adds a pod to the gauges and the budgets as it stands, or takes it out of them.
void Pods::count(PodId id, std::int64_t change) {
  const PodPhase phase = world_[id].phase;
  Recorder::Gauges& gauges = recorder_.gauges;
  if (phase == PodPhase::Running) (cluster_[id].is_daemon ? gauges.daemon_pods : gauges.running_pods) += change;
  if (phase == PodPhase::Bound || phase == PodPhase::Terminating) in_transit_ += change;
  run_.budgets.count(id, change);
}

template <class Change>
void Pods::change_phase(PodId id, Change change) {
  count(id, -1);
  change();
  count(id, 1);
}

bool Pods::is_counted(PodId id) const {
  return !cluster_[id].is_daemon && !(spare_room_ && cluster_[id].pod->labels.contains(*spare_room_));
}

void Pods::set_pending(PodId id, bool pending) {
  PodLife& life = (*this)[id];
  if (!is_counted(id) || life.counts_as_pending == pending) return;
  life.counts_as_pending = pending;
  recorder_.gauges.pending_pods += pending ? 1 : -1;
}

void Pods::adopt() {
  lives_.resize(cluster_.pods().count, {.is_from_snapshot = true});
  for (const PodId id : cluster_.pods()) adopt(id);
}

void Pods::adopt(PodId id) {
  PodLife& life = (*this)[id];
  const Pod& pod = *cluster_[id].pod;
  const NodeId node = cluster_[id].node;
  if (pod.finished || (pod.terminating && !node)) {
    world_.delete_pod(id);
    return world_.recycle(id);
  }
  life.lineage = run_.controllers.lineage_of(pod);
  const bool waits = !node && world_[id].waits();
  if (!waits) world_.assume_running(id);
  enrol(id);
  if (waits) {
    if (!pod.admitted) note(id, Happening::PodCreated);
    world_.clear_unschedulable(id);
    return submit(id);
  }
  if (!pod.unready) set_available(id, {});
  if (node) {
    recorder_.gauges.requested += cluster_.shape_of(id).requests;
    run_.volumes.attach(id);
  }
  if (pod.terminating) {
    life.returns = workloads::replacement_of(pod) == workloads::Replacement::SameName;
    return begin_stop(id, Happening::PodRemoved, Removal::Deleted, pod.grace_period);
  }
  run_.controllers.note_running(id, run_.start - pod.started.value_or(run_.start));
  if (node) heed_taints(id);
}

void Pods::enrol(PodId id) {
  (*this)[id].born = now();
  run_.candidates.forget(id);
  run_.budgets.enrol(id);
  run_.controllers.join(id);
  count(id, 1);
}

PodId Pods::create(Pod pod, ShapeId shape, const Lineage& lineage, NodeId own_node) {
  const PodId id = world_.create_pod(
      std::move(pod), shape, lineage.pod_template != nullptr ? lineage.pod_template->refusal : std::nullopt, own_node);
  if (id.index() == lives_.size()) lives_.emplace_back();
  (*this)[id] = {.lineage = lineage};
  if (lineage.tracker) *lineage.tracker = world_.handle(id);
  enrol(id);
  note(id, Happening::PodCreated);
  submit(id);
  return id;
}

/// Hands a pod that the API server has looked at to kube-scheduler, or to Fargate.
void Pods::submit(PodId id) {
  PodLife& life = (*this)[id];
  const std::optional<Failure>& refusal = world_[id].failure;
  const bool is_fargates = !refusal && cluster_[id].pod->fargate;
  life.is_waiting = is_counted(id) && !is_fargates;
  set_pending(id, !is_fargates);
  if (is_fargates) return run(id);
  if (!refusal) return run_.queue.add(id);
  if (refusal->cause.reason == PendingReason::QuotaExceeded) held_.push_back(world_.handle(id));
  blame(id, *refusal);
}

void Pods::bind(PodId id, NodeId node, Duration written) {
  // It first waits for new volumes to be provisioned, and looks at them once a second.
  if (std::ranges::any_of(cluster_[id].claims, [&](ClaimId claim) { return !cluster_.storage()[claim].bound; }))
    written += std::chrono::seconds(1);
  change_phase(id, [&] { world_.bind(id, node); });
  recorder_.gauges.requested += cluster_.shape_of(id).requests;
  run_.drains.wake(node);
  (*this)[id].is_binding = true;
  if (written == now()) return finish_binding(id);
  later(id, written - now(), [this, id] { finish_binding(id); });
}

void Pods::finish_binding(PodId id) {
  (*this)[id].is_binding = false;
  if (world_[id].phase != PodPhase::Bound) return;
  set_pending(id, false);
  note_pod_event(id);
  run_.disruption.note_change();
  note(id, Happening::PodScheduled);
  heed_taints(id);
  try_to_start(id);
}

/// A pod that is bound, begins to stop or has stopped restarts its node's `consolidateAfter`. Karpenter writes that
/// down at most every ten seconds, and to the second, so chance decides whether a poll of that very second counts.
void Pods::note_pod_event(PodId id) {
  if (cluster_[id].is_daemon) return;
  std::optional<Duration>& latest = run_.nodes[cluster_[id].node].last_pod_event;
  if (!latest || now() - *latest >= std::chrono::seconds(10))
    latest = std::chrono::floor<std::chrono::seconds>(now() + jitter(std::chrono::seconds(1)));
}

void Pods::heed_taints(PodId id) {
  const NodeId node = cluster_[id].node;
  const auto stay = [this, id, node] {
    return workloads::time_until_expelled(*cluster_[id].pod, *cluster_[node].node, snapshot_.now);
  };
  const std::optional<Duration> left = stay();
  if (!left) return;
  later(id, *left, [this, id, stay] {
    if (stay()) evict(id, {Removal::Tainted});
  });
}

void Pods::try_to_start(PodId id) {
  const NodeId node = cluster_[id].node;
  if (world_[id].phase != PodPhase::Bound || (*this)[id].is_binding || !run_.nodes.runs_pods(node)) return;
  const std::optional<Cause> obstacle =
      world_.take_address(id)
          ? run_.volumes.obstacle_to(id)
          : Cause{PendingReason::SubnetFull,
                  fmt::format("it has a node but cannot start, as {}", world_.ec2().addresses().shortage_on(node))};
  set_pending(id, obstacle.has_value());
  if (obstacle) {
    held_.push_back(world_.handle(id));
    return blame(id, {*obstacle});
  }
  const Duration mounted = std::max(run_.volumes.attach(id), (*this)[id].starts_after);
  later(id, mounted - now() + run_.sampler.draw(delays_.pod_start), [this, id] {
    if (world_[id].phase == PodPhase::Bound && !world_[cluster_[id].node].is_lost) run(id);
  });
}

void Pods::set_available(PodId id, Duration since) {
  PodLife& life = (*this)[id];
  const bool was_available = std::exchange(life.available_at, since) != Duration::max();
  WorkloadState* owner = life.lineage.owner;
  if (owner == nullptr) return;
  owner->available -= was_available ? 1 : 0;
  const bool serves =
      owner->workload != nullptr && owner->workload->kind != WorkloadKind::Job && !cluster_[id].is_daemon;
  if (since == Duration::max()) {
    if (was_available && owner->available == 0 && serves && owner->replicas > 0) owner->down_since = now();
    return;
  }
  ++owner->available;
  if (const std::optional<Duration> began = std::exchange(owner->down_since, {}))
    recorder_.note_outage(
        {fmt::format("{}/{}", owner->workload->ns, owner->name), owner->replicas, *began, now() - *began},
        owner->outage);
  owner->last_available_at = std::max(owner->last_available_at, since);
}

void Pods::run(PodId id) {
  change_phase(id, [&] { world_.mark_running(id); });
  set_available(id, now());
  recorder_.counts.pod_starts += is_counted(id) ? 1 : 0;
  note(id, Happening::PodRunning);
  end_wait(id, true);
  run_.controllers.note_running(id);
}

void Pods::lose_with(NodeId node) {
  for (const PodId id : cluster_[node].pods) count(id, -1);
  world_.mark_lost(node);
  for (const PodId id : cluster_[node].pods) {
    count(id, 1);
    set_available(id, Duration::max());
  }
}

Duration Pods::time_to_stop(PodId id, Duration longest) {
  if (world_[id].phase != PodPhase::Running) return {};
  const Duration grace = std::min(cluster_[id].pod->grace_period, longest);
  return delays_.pod_stop ? std::min(run_.sampler.draw(*delays_.pod_stop), grace) : grace;
}

void Pods::stop(PodId id, Removal reason) {
  (*this)[id].returns = false;
  if (world_[id].phase == PodPhase::Terminating) return;
  begin_stop(id, Happening::PodRemoved, reason, reason == Removal::Completed ? Duration{} : time_to_stop(id));
}

void Pods::evict(PodId id, Eviction eviction) {
  if (world_[id].phase == PodPhase::Terminating) return;
  const Pod& pod = *cluster_[id].pod;
  if (is_counted(id) && pod.owner.kind != WorkloadKind::Node) {
    ++recorder_.counts.evictions;
    const NodeId node = cluster_[id].node;
    if (const auto bill = node ? run_.nodes[node].bill : std::nullopt) ++recorder_.bill(*bill).evictions;
  }
  if (workloads::is_lost(pod))
    world_.warnings().add("pods without a controller are lost when they are evicted", "Pod " + pod.full_name());
  displace(id, Happening::PodEvicted, eviction);
}

void Pods::displace(PodId id, Happening kind, Eviction eviction) {
  const workloads::Replacement replacement = workloads::replacement_of(*cluster_[id].pod);
  PodLife& life = (*this)[id];
  life.returns = replacement == workloads::Replacement::SameName;
  life.eviction = eviction;
  begin_stop(id, kind, eviction.reason, time_to_stop(id, eviction.longest_grace));
  if (replacement == workloads::Replacement::AtOnce) run_.controllers.replace(id);
}

void Pods::begin_stop(PodId id, Happening kind, Removal reason, Duration grace) {
  note(id, kind, to_string(reason));
  end_wait(id, false);
  set_pending(id, false);
  change_phase(id, [&] { world_.begin_termination(id); });
  set_available(id, Duration::max());
  const NodeId node = cluster_[id].node;
  if (node) {
    note_pod_event(id);
    run_.queue.note_room();
  }
  run_.controllers.note_stopping(id);
  // Only its kubelet can confirm that a pod has stopped, so on a node that does not answer it stays until the node
  // goes.
  if (!node || !world_[node].is_lost) later(id, grace, [this, id] { remove(id); });
}

void Pods::remove(PodId id) {
  if (const NodeId node = cluster_[id].node) {
    note_pod_event(id);
    run_.volumes.detach(id);
    recorder_.gauges.requested -= cluster_.shape_of(id).requests;
    run_.drains.wake(node);
    run_.queue.note_room();
  }
  change_phase(id, [&] { world_.delete_pod(id); });
  run_.disruption.note_change();
  run_.controllers.leave(id);
  run_.volumes.release(id);
  world_.recycle(id);
  if (held_.empty() || retries_) return;
  retries_ = true;
  events_.after(std::chrono::seconds(1), [this] { retry_held(); });
}

void Pods::retry_held() {
  retries_ = false;
  for (const Handle<PodId> pod : std::exchange(held_, {})) {
    if (!world_.find(pod)) continue;
    if (world_[pod.id].phase == PodPhase::Blocked) {
      world_.retry_admission(pod.id);
      submit(pod.id);
    } else {
      try_to_start(pod.id);
    }
  }
}

void Pods::note(PodId id, Happening kind, std::string_view detail) {
  if (cluster_[id].is_daemon) return;
  PodLife& life = (*this)[id];
  const Pod& pod = *cluster_[id].pod;
  if (life.name == 0) life.name = recorder_.new_text(pod.full_name());
  Recorder::Text& workload = has_controller(pod) ? workload_texts_.grow_to(cluster_[id].shape) : life.name;
  if (workload == 0 && life.name != 0) workload = recorder_.text(ref_of(id).workload);
  const NodeId node = cluster_[id].node;
  recorder_.note({.kind = kind,
                  .node = node ? run_.nodes[node].name : 0,
                  .pod = life.name,
                  .workload = workload,
                  .detail = detail.empty() ? 0 : recorder_.text(detail)});
}

}  // namespace sim::detail::timed
