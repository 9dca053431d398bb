// Keeps account of why pods wait.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

PodRef Pods::ref_of(PodId id) const {
  const Pod& pod = *lives_[id.index()].pod;
  return {pod.full_name(), world_.cluster.shapes().owners().workload_name(pod)};
}

void Pods::blame(PodId id, std::shared_ptr<const Blame> blame) {
  PodLife& life = (*this)[id];
  if (life.is_waiting && (!life.blame || life.blame->fault.empty() || !blame->fault.empty()))
    life.blame = std::move(blame);
}

void Pods::diagnose(std::span<const PodId> ids) {
  constexpr Duration shelf_life = std::chrono::minutes(10);
  std::vector<PodId> due;
  std::ranges::copy_if(ids, std::back_inserter(due), [&](PodId id) {
    const PodLife& life = (*this)[id];
    return life.stage == PodStage::Pending && life.is_waiting &&
           (!life.diagnosed_at || world_.now() - *life.diagnosed_at >= shelf_life);
  });
  if (due.empty()) return;
  std::vector<Cause> causes = world_.diagnose(world_.engine.view(), due);
  std::shared_ptr<const Blame> shared;
  for (std::size_t i = 0; i < due.size(); ++i) {
    PodLife& life = (*this)[due[i]];
    if (!shared || shared->cause.message != causes[i].message)
      shared = std::make_shared<const Blame>(Blame{causes[i], world_.cloud.fault_behind(causes[i].reason)});
    life.diagnosed_at = world_.now();
    // A fault that took the pod's node is why it waits at all, whatever keeps it from another.
    const bool keeps_fault = shared->fault.empty() && life.displaced_by;
    life.blame = keeps_fault ? std::make_shared<const Blame>(Blame{causes[i], life.displaced_by->fault}) : shared;
  }
}

void Pods::end_wait(PodId id, bool ran) {
  PodLife& life = (*this)[id];
  if (!std::exchange(life.is_waiting, false)) return;
  const Duration lasted = world_.now() - life.born;
  if (ran || lasted > Duration{}) world_.recorder.note_wait(lasted);
  if (life.blame)
    world_.recorder.record_wait({ref_of(id), life.born, lasted, ran, life.blame->cause, life.blame->fault});
}

std::vector<PendingPod> Pods::finish() {
  std::vector<PendingPod> pending;
  for (const PodId id : world_.cluster.pods()) {
    const PodLife& life = (*this)[id];
    if (life.counts_as_pending) {
      const auto& rejection = world_.record.pods[id].first_rejection;
      pending.push_back({ref_of(id),
                         life.blame ? life.blame->cause
                                    : Cause{PendingReason::NotYetPlanned, "the replay ends before its node is ready"},
                         rejection ? scheduler::to_message(*rejection) : life.pod->scheduler_message});
    }
    end_wait(id, false);
  }
  std::ranges::sort(pending, [](const PendingPod& a, const PendingPod& b) { return a.pod.name < b.pod.name; });
  return pending;
}

}  // namespace sim::detail::timed
