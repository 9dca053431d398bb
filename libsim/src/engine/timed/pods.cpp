#include "sim/detail/workloads/scaling.hpp"
#include "sim/detail/workloads/volume_provisioner.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

void Pods::adopt() {
  lives_.resize(world_.cluster.pods().count);
  for (const PodId id : world_.cluster.pods()) adopt(id);
  world_.population.waits_for.clear();
}

void Pods::adopt(PodId id) {
  PodLife& life = (*this)[id];
  Pod& pod = *(life.pod = &world_.snapshot.pods[id.index()]);
  PodRecord& record = world_.record.pods[id];
  const NodeId node = world_.cluster[id].node;
  life.is_charged = !world_.population.refused.contains(id);
  // An ordered StatefulSet makes its further pods when their turn comes.
  if (const bool is_early = world_.population.waits_for.contains(id);
      is_early || pod.finished || (pod.terminating && !node)) {
    if (is_early && life.is_charged) world_.population.quotas.release(pod);
    return vacate(id);
  }
  life.lineage = world_.controllers.lineage_of(pod);
  enrol(id);
  if (!node && record.phase != PodPhase::Untouched) {
    if (world_.cluster[id].is_daemon && record.node) world_.nodes[record.node].daemons.push_back(id);
    if (!pod.admitted) note(id, Happening::PodCreated);
    pod.nominated_node = {};
    return submit(id);
  }
  set_stage(id, PodStage::Running);
  if (!pod.unready) life.available_at = {};
  life.has_address = !pod.spec->host_network;
  if (node) {
    world_.recorder.gauges.requested += world_.cluster.shape_of(id).requests;
    if (world_.cluster[id].is_daemon) world_.nodes[node].daemons.push_back(id);
    world_.volumes.adopt(id);
  }
  if (pod.terminating) {
    life.returns = pod.owner.kind == WorkloadKind::StatefulSet;
    return begin_stop(id, Happening::PodRemoved, "Deleted", pod.grace_period);
  }
  world_.controllers.note_running(id, world_.start - pod.started.value_or(world_.start));
}

void Pods::enrol(PodId id) {
  PodLife& life = (*this)[id];
  life.born = world_.now();
  world_.candidates.forget(id);
  world_.budgets.enrol(id);
  world_.controllers.join(id);
}

PodId Pods::create(Pod pod, ShapeId shape, const Lineage& lineage, NodeId own_node) {
  const PodId vacant = vacant_.empty() ? PodId{} : vacant_.back();
  if (vacant) {
    vacant_.pop_back();
  } else if (std::ssize(lives_) >= workloads::max_pods) {
    throw InputError(
        fmt::format("the scenario comes to more than {} pods at once, which is the limit; lower its replicas",
                    workloads::max_pods));
  }
  PodLife& life = vacant ? (*this)[vacant] : lives_.emplace_back();
  life = {.own = std::make_unique<Pod>(std::move(pod)), .serial = life.serial, .lineage = lineage, .is_charged = false};
  life.pod = life.own.get();
  const PodId id = world_.cluster.add_pod(*life.pod, shape, vacant);
  world_.record.pods.grow_to(id) = {.node = own_node};
  if (own_node) world_.nodes[own_node].daemons.push_back(id);
  if (lineage.tracker) *lineage.tracker = handle(id);
  enrol(id);
  note(id, Happening::PodCreated);
  submit(id);
  return id;
}

/// A pod that the API server refuses does not exist, but is counted as Pending, as in every other run.
void Pods::submit(PodId id) {
  PodLife& life = (*this)[id];
  PodRecord& record = world_.record.pods[id];
  set_stage(id, PodStage::Pending);
  life.is_waiting = !world_.cluster[id].is_daemon;
  set_pending(id, true);
  if (life.lineage.pod_template != nullptr && life.own) record.cause = life.lineage.pod_template->refusal;
  if (record.cause && record.cause->reason == PendingReason::QuotaExceeded) record.cause.reset();
  if (!record.cause && !life.is_charged) {
    record.cause = world_.population.quotas.charge(*life.pod);
    life.is_charged = !record.cause;
    if (record.cause) held_.push_back(handle(id));
  }
  if (!record.cause && life.pod->spec->gated)
    record.cause = {PendingReason::SchedulingGated, "it has a scheduling gate"};
  record.phase = record.cause ? PodPhase::Blocked : PodPhase::Waiting;
  if (record.cause) return blame(id, std::make_shared<const Blame>(Blame{*record.cause}));
  if (!life.pod->fargate) return world_.queue.add(id);
  record.phase = PodPhase::Untouched;
  set_pending(id, false);
  life.is_waiting = false;
  run(id);
}

void Pods::set_stage(PodId id, PodStage stage) {
  PodLife& life = (*this)[id];
  const auto count = [&](std::int64_t change) {
    Recorder::Gauges& gauges = world_.recorder.gauges;
    if (life.stage == PodStage::Running)
      (world_.cluster[id].is_daemon ? gauges.daemon_pods : gauges.running_pods) += change;
    if (life.stage == PodStage::Starting || life.stage == PodStage::Stopping) in_transit_ += change;
    world_.budgets.count(id, change);
  };
  count(-1);
  life.stage = stage;
  count(1);
}

void Pods::set_pending(PodId id, bool pending) {
  if (world_.cluster[id].is_daemon || std::exchange((*this)[id].counts_as_pending, pending) == pending) return;
  world_.recorder.gauges.pending_pods += pending ? 1 : -1;
}

void Pods::bind(PodId id, NodeId node) {
  PodLife& life = (*this)[id];
  PodRecord& record = world_.record.pods[id];
  workloads::bind_with_volumes(world_.cluster, id, node);
  record = {.phase = PodPhase::Placed, .node = node};
  life.pod->node = world_.cluster[node].node->name;
  life.pod->unschedulable = false;
  set_stage(id, PodStage::Starting);
  set_pending(id, false);
  world_.recorder.gauges.requested += world_.cluster.shape_of(id).requests;
  if (!world_.cluster[id].is_daemon) world_.nodes[node].last_pod_event = world_.now();
  if (world_.nodes[node].drain) world_.drains.nudge(node);
  note(id, Happening::PodScheduled);
  try_to_start(id);
}

void Pods::try_to_start(PodId id) {
  PodLife& life = (*this)[id];
  const NodeId node = world_.cluster[id].node;
  if (life.stage != PodStage::Starting || world_.nodes[node].stage != NodeStage::Ready) return;
  std::optional<Cause> obstacle;
  if (!life.has_address && !life.pod->spec->host_network) {
    life.has_address = world_.ec2.addresses().take(node);
    if (!life.has_address) {
      obstacle = {PendingReason::SubnetFull, fmt::format("it has a node but cannot start, as {} has no free address",
                                                         world_.ec2.addresses().subnet_of(node))};
    }
  }
  if (!obstacle) obstacle = world_.volumes.obstacle_to(id);
  set_pending(id, obstacle.has_value());
  if (obstacle) {
    held_.push_back(handle(id));
    return blame(id, std::make_shared<const Blame>(Blame{*obstacle}));
  }
  const Duration mounted = std::max(world_.volumes.attach(id), life.starts_after);
  world_.events.at(mounted + world_.sampler.draw(world_.delays.pod_start), [this, pod = handle(id)] {
    if (find(pod) && (*this)[pod.id].stage == PodStage::Starting && !(*this)[pod.id].pod->unready) run(pod.id);
  });
}

void Pods::run(PodId id) {
  PodLife& life = (*this)[id];
  life.pod->started = world_.snapshot.now;
  life.pod->ready = true;
  life.available_at = world_.now();
  set_stage(id, PodStage::Running);
  world_.recorder.counts.pod_starts += world_.cluster[id].is_daemon ? 0 : 1;
  note(id, Happening::PodRunning);
  end_wait(id, true);
  world_.controllers.note_running(id);
}

void Pods::lose(PodId id) {
  PodLife& life = (*this)[id];
  if (life.stage == PodStage::Running) set_stage(id, PodStage::Starting);
  life.pod->ready = false;
  life.pod->unready = true;
  life.available_at = Duration::max();
}

Duration Pods::time_to_stop(PodId id) {
  const PodLife& life = (*this)[id];
  const std::optional<Delay>& given = world_.delays.pod_stop;
  if (life.stage != PodStage::Running) return {};
  return given ? std::min(world_.sampler.draw(*given), life.pod->grace_period) : life.pod->grace_period;
}

void Pods::stop(PodId id, const std::string& reason, bool has_finished) {
  (*this)[id].returns = false;
  if ((*this)[id].stage == PodStage::Stopping) return;
  begin_stop(id, Happening::PodRemoved, reason, has_finished ? Duration{} : time_to_stop(id));
}

void Pods::evict(PodId id, const Reason& reason) {
  const PodLife& life = (*this)[id];
  if (life.stage == PodStage::Stopping) return;
  const WorkloadKind owner = life.pod->owner.kind;
  world_.recorder.counts.evictions += world_.cluster[id].is_daemon || owner == WorkloadKind::Node ? 0 : 1;
  if (owner == WorkloadKind::None)
    world_.warnings.add("pods without a controller are lost when they are evicted", "Pod " + life.pod->full_name());
  displace(id, Happening::PodEvicted, reason);
}

void Pods::displace(PodId id, Happening kind, const Reason& reason) {
  PodLife& life = (*this)[id];
  life.returns = life.pod->owner.kind == WorkloadKind::StatefulSet;
  life.displaced_by = reason.blame;
  life.was_consolidated = reason.is_scale_in;
  begin_stop(id, kind, reason.word, time_to_stop(id));
  if (has_controller(*life.pod) && !world_.cluster[id].is_daemon && !life.returns) world_.controllers.replace(id);
}

void Pods::begin_stop(PodId id, Happening kind, const std::string& reason, Duration grace) {
  PodLife& life = (*this)[id];
  note(id, kind, reason);
  end_wait(id, false);
  set_pending(id, false);
  set_stage(id, PodStage::Stopping);
  life.available_at = Duration::max();
  if (const NodeId node = world_.cluster[id].node) {
    world_.cluster.restate(id, [&] { life.pod->terminating = true; });
    if (!world_.cluster[id].is_daemon) world_.nodes[node].last_pod_event = world_.now();
    world_.queue.note_room();
  } else {
    world_.record.pods[id].phase = PodPhase::Gone;
  }
  world_.controllers.note_stopping(id);
  world_.events.after(grace, [this, pod = handle(id)] {
    if (find(pod)) remove(pod.id);
  });
}

void Pods::remove(PodId id) {
  PodLife& life = (*this)[id];
  const NodeId node = world_.cluster[id].node ? world_.cluster[id].node : world_.record.pods[id].node;
  if (world_.cluster[id].node) {
    if (life.has_address) world_.ec2.addresses().release(node);
    world_.volumes.detach(id);
    world_.recorder.gauges.requested -= world_.cluster.shape_of(id).requests;
    world_.cluster.unbind(id);
    if (world_.nodes[node].drain) world_.drains.nudge(node);
    world_.queue.note_room();
  }
  if (world_.cluster[id].is_daemon && node) std::erase(world_.nodes[node].daemons, id);
  if (life.is_charged) world_.population.quotas.release(*life.pod);
  set_stage(id, PodStage::Vacant);
  world_.controllers.leave(id, node);
  world_.volumes.release(id);
  vacate(id);
  if (!held_.empty() && !std::exchange(retries_, true))
    world_.events.after(std::chrono::seconds(1), [this] { retry_held(); });
}

void Pods::vacate(PodId id) {
  ++(*this)[id].serial;
  world_.record.pods[id] = {.phase = PodPhase::Gone};
  vacant_.push_back(id);
}

void Pods::retry_held() {
  retries_ = false;
  for (const Handle<PodId> pod : std::exchange(held_, {})) {
    if (!find(pod)) continue;
    if ((*this)[pod.id].stage == PodStage::Pending) {
      submit(pod.id);
    } else {
      try_to_start(pod.id);
    }
  }
}

std::vector<PodId> Pods::all_found(std::span<const Handle<PodId>> handles) const {
  std::vector<PodId> ids;
  for (const Handle<PodId> each : handles) {
    if (find(each)) ids.push_back(each.id);
  }
  return ids;
}

std::vector<PodId> Pods::still_pending(std::span<const Handle<PodId>> handles) const {
  std::vector<PodId> ids = all_found(handles);
  std::erase_if(ids, [&](PodId id) { return lives_[id.index()].stage != PodStage::Pending; });
  return ids;
}

void Pods::note(PodId id, Happening kind, const std::string& detail) {
  PodLife& life = (*this)[id];
  if (world_.cluster[id].is_daemon) return;
  Recorder& recorder = world_.recorder;
  if (life.name == 0) life.name = recorder.new_text(life.pod->full_name());
  Recorder::Text& workload = has_controller(*life.pod) ? workload_texts_.grow_to(world_.cluster[id].shape) : life.name;
  if (workload == 0 && life.name != 0) workload = recorder.text(ref_of(id).workload);
  const NodeId node = world_.cluster[id].node;
  recorder.note({.kind = kind,
                 .node = node ? world_.nodes[node].name : 0,
                 .pod = life.name,
                 .workload = workload,
                 .detail = detail.empty() ? 0 : recorder.text(detail)});
}

}  // namespace sim::detail::timed
