#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

bool SchedulingQueue::serve() {
  if (refused_.empty()) may_help_ = false;
  const bool retries = node_version_ != cluster_.node_version() || (may_help_ && now() >= retry_from_);
  node_version_ = cluster_.node_version();
  if (may_help_ && !retries) backoff_.set(retry_from_);
  if (retries && !refused_.empty()) {
    // A back-off starts at one second and ends at ten, which is where a long queue has got to.
    retry_from_ = now() + std::chrono::seconds(refused_.size() > 100 ? 10 : 1);
    may_help_ = false;
    append(active_, std::exchange(refused_, {}));
  }
  if (active_.empty()) return false;
  offer_all(still_pending(std::exchange(active_, {})));
  return true;
}

void SchedulingQueue::catch_up() {
  retry_from_ = std::min(retry_from_, now());
  serve();
}

void SchedulingQueue::offer_all(std::vector<PodId> ids) {
  if (!scheduler_ || !scheduler_->is_current()) scheduler_ = std::make_unique<SchedulerRunner>(world_);
  scheduler_->sort(ids);
  const auto depends_on_others = [&](PodId id) {
    const PodSpec& spec = *cluster_[id].pod->spec;
    return !spec.affinity.empty() || !spec.spread.empty();
  };
  std::vector<PodId> left;
  for (bool placed = true; placed;) {  // a pod that is placed may open a way for one that was refused
    placed = std::erase_if(ids, [&](PodId id) { return offer(*scheduler_, id); }) > 0;
    may_help_ |= placed && !refused_.empty();
    const auto rest = std::stable_partition(ids.begin(), ids.end(), depends_on_others);
    left.insert(left.end(), rest, ids.end());
    ids.erase(rest, ids.end());
  }
  append(left, ids);
  for (const PodId id : left) refused_.push_back(world_.handle(id));
  if (!world_.autoscales()) run_.pods.diagnose(left);
}

bool SchedulingQueue::offer(SchedulerRunner& scheduler, PodId id) {
  const bool was_refused = world_[id].refused;
  const scheduler::Decision decision = scheduler.decide(id);
  if (!decision.node) {
    if (!was_refused && !cluster_[id].is_daemon) note_first_refusal(id);
    return false;
  }
  preempt(id, decision.victims);
  run_.pods.bind(id, decision.node);
  return true;
}

void SchedulingQueue::note_first_refusal(PodId id) {
  PodLife& life = run_.pods[id];
  life.refused_at = now();
  ++refusals_;
  if (!life.eviction || !life.eviction->fault) return;
  const char* what = life.eviction->reason == Removal::ZoneLost ? "was lost with its zone" : "was interrupted";
  run_.pods.blame(
      id, {{PendingReason::NoCapacity, fmt::format("its node {}, and no other had room", what)}, life.eviction->fault});
}

/// The victims' room is the pod's from now on, as a nomination would make it. It starts when they would have stopped.
void SchedulingQueue::preempt(PodId id, std::span<const PodId> victims) {
  Pods& pods = run_.pods;
  for (const PodId victim : victims) {
    pods[id].starts_after = std::max(pods[id].starts_after, now() + pods.time_to_stop(victim));
    pods.evict(victim, {Removal::Preempted});
    pods.remove(victim);
  }
}

std::vector<PodId> SchedulingQueue::unschedulable() {
  std::vector<PodId> ids = still_pending(refused_);
  refused_ = map_to_vector(ids, [&](PodId id) { return world_.handle(id); });
  std::erase_if(ids, [&](PodId id) { return cluster_[id].is_daemon; });
  std::ranges::sort(ids);
  return ids;
}

}  // namespace sim::detail::timed
