// Keeps account of why pods wait.

#include "sim/detail/scheduler/message.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

PodRef Pods::ref_of(PodId id) const {
  const Pod& pod = *cluster_[id].pod;
  return {pod.full_name(), cluster_.shapes().owners().workload_name(pod)};
}

void Pods::blame(PodId id, Failure failure) {
  PodLife& life = (*this)[id];
  if (life.is_waiting && (!life.blame || !life.blame->fault || failure.fault)) life.blame = std::move(failure);
}

std::vector<PodId> Pods::nominate(std::span<const std::pair<PodId, NodeId>> nominations) {
  std::vector<PodId> refused;
  for (const auto& [pod, node] : nominations) {
    if (!world_[pod].waits()) continue;
    world_.nominate(pod, node);
    if (const std::optional<Failure>& failure = run_.nodes[node].join_failure) blame(pod, *failure);
    if (run_.nodes.runs_pods(node)) refused.push_back(pod);
  }
  if (!refused.empty() && run_.nodes.any_starting()) refused.clear();  // a spread may be waiting for those nodes
  return refused;
}

void Pods::diagnose(std::span<const PodId> ids) {
  constexpr Duration diagnosis_period = std::chrono::minutes(10);
  std::vector<PodId> due;
  std::ranges::copy_if(ids, std::back_inserter(due), [&](PodId id) {
    const PodLife& life = (*this)[id];
    return world_[id].waits() && life.is_waiting &&
           (!life.diagnosed_at || now() - *life.diagnosed_at >= diagnosis_period);
  });
  if (due.empty()) return;
  std::vector<Cause> causes = run_.diagnose(run_.engine.view, due);
  for (std::size_t i = 0; i < due.size(); ++i) {
    PodLife& life = (*this)[due[i]];
    FaultId fault = run_.cloud.fault_behind(causes[i].reason);
    // A fault that took the pod's node is why it waits at all, whatever keeps it from another.
    if (!fault && life.eviction) fault = life.eviction->fault;
    life.diagnosed_at = now();
    life.blame = {std::move(causes[i]), fault};
  }
}

void Pods::note_launch_for(std::span<const PodId> ids) {
  bool undoes_scale_in = false;
  for (const PodId id : ids) {
    std::optional<Eviction>& eviction = (*this)[id].eviction;
    if (!world_[id].waits() || !eviction || !is_voluntary(eviction->reason)) continue;
    undoes_scale_in = true;
    eviction.reset();
  }
  if (undoes_scale_in) recorder_.note_loop("pods that scale-in evicted find no place, so a node is launched for them");
}

void Pods::end_wait(PodId id, bool ran) {
  PodLife& life = (*this)[id];
  if (!life.is_waiting) return;
  life.is_waiting = false;
  const Duration lasted = now() - life.born;
  if (ran || lasted > Duration{}) recorder_.note_wait(lasted);
  if (!life.blame) return;
  const auto& [cause, fault] = *life.blame;
  recorder_.record_wait({ref_of(id), life.born, lasted, ran, cause, fault ? world_.faults()[fault].name : ""});
}

std::vector<PendingPod> Pods::pending_daemon_pods() const {
  std::vector<PendingPod> pending;
  for (const PodId id : cluster_.pods()) {
    const PodRecord& record = world_[id];
    if (!record.waits() || !cluster_[id].is_daemon || !record.node || !run_.nodes.runs_pods(record.node)) continue;
    const std::string refusal = record.first_rejection ? scheduler::to_message(*record.first_rejection) : "";
    const Symbol node = cluster_[record.node].node->name;
    const Cause no_room = record.first_rejection && record.first_rejection->by_rule.contains(Rule::HostPort)
                              ? Cause{PendingReason::HostPortInUse, fmt::format("its host port is taken on {}", node)}
                              : Cause{PendingReason::TooLarge, fmt::format("{} has no room for it", node)};
    pending.push_back({ref_of(id), record.failure ? record.failure->cause : no_room, refusal});
  }
  return pending;
}

std::vector<PendingPod> Pods::finish() {
  std::vector<PendingPod> pending;
  for (const PodId id : cluster_.pods()) {
    const PodLife& life = (*this)[id];
    if (life.counts_as_pending) {
      const scheduler::Rejection* rejection = cluster_[id].node ? nullptr : world_[id].first_rejection.get();
      pending.push_back(
          {ref_of(id),
           life.blame ? life.blame->cause
                      : Cause{PendingReason::NotYetPlanned, "the replay ends before its node is ready"},
           rejection != nullptr ? scheduler::to_message(*rejection) : cluster_[id].pod->scheduler_message});
    }
    end_wait(id, false);
  }
  std::ranges::sort(pending, [](const PendingPod& a, const PendingPod& b) { return a.pod.name < b.pod.name; });
  return pending;
}

}  // namespace sim::detail::timed
