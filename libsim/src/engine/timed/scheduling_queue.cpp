#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

SchedulingQueue::SchedulingQueue(TimedRun& world)
    : world_(world), backoff_(world.events, [] {}), retried_nodes_(world.cluster.node_version()) {}

void SchedulingQueue::add(PodId id) {
  // As in every run, a pod that the snapshot marks unschedulable goes straight to the autoscaler.
  const bool skips_turn = world_.record.pods[id].refused && world_.engine.autoscales();
  (skips_turn ? refused_ : fresh_).push_back(world_.pods.handle(id));
  if (skips_turn) refuse(id);
}

bool SchedulingQueue::serve() {
  if (refused_.empty()) may_help_ = false;
  const bool waits = !refused_.empty() && world_.awaits_nodes();
  const bool nodes_changed = !waits && std::exchange(retried_nodes_, world_.cluster.node_version()) != retried_nodes_;
  const bool retries = nodes_changed || (!waits && may_help_ && world_.now() >= retry_from_);
  if (may_help_ && !retries && !waits) backoff_.set(retry_from_);
  if (retries && !refused_.empty()) {
    // A back-off starts at one second and ends at ten, which is where a long queue has got to.
    retry_from_ = world_.now() + std::chrono::seconds(refused_.size() > 100 ? 10 : 1);
    may_help_ = false;
    append(fresh_, std::exchange(refused_, {}));
  }
  if (fresh_.empty()) return false;
  offer_all(world_.pods.still_pending(std::exchange(fresh_, {})));
  return true;
}

void SchedulingQueue::catch_up() {
  retry_from_ = std::min(retry_from_, world_.now());
  serve();
}

void SchedulingQueue::offer_all(std::vector<PodId> ids) {
  Pods& pods = world_.pods;
  if (!scheduler_ || node_version_ != world_.cluster.node_version())
    scheduler_.emplace(world_.cluster, world_.tie_breaker);
  node_version_ = world_.cluster.node_version();
  std::ranges::sort(ids, [&](PodId a, PodId b) {
    const bool is_daemon = world_.cluster[a].is_daemon;
    return is_daemon != world_.cluster[b].is_daemon ? is_daemon : scheduler::comes_first(*pods[a].pod, *pods[b].pod);
  });
  const auto depends_on_others = [&](PodId id) {
    const PodSpec& spec = *pods[id].pod->spec;
    return !spec.affinity.empty() || !spec.spread.empty();
  };
  std::vector<PodId> left;
  for (bool placed = true; placed;) {  // a pod that is placed may open a way for one that was refused
    const std::size_t before = ids.size();
    std::erase_if(ids, [&](PodId id) { return offer(id); });
    placed = ids.size() < before;
    may_help_ |= placed && !refused_.empty();
    const auto rest = std::stable_partition(ids.begin(), ids.end(), depends_on_others);
    left.insert(left.end(), rest, ids.end());
    ids.erase(rest, ids.end());
  }
  append(left, ids);
  for (const PodId id : left) refused_.push_back(pods.handle(id));
  if (!world_.engine.autoscales()) pods.diagnose(left);
}

bool SchedulingQueue::offer(PodId id) {
  PodRecord& record = world_.record.pods[id];
  const NodeId only = world_.cluster[id].is_daemon ? record.node : NodeId{};
  const scheduler::Decision decision = scheduler_->decide(id, world_.allowance, only);
  if (decision.node) {
    preempt(id, decision.victims);
    world_.pods.bind(id, decision.node);
    return true;
  }
  if (!only && !record.first_rejection) record.first_rejection = scheduler_->why_not(id);
  if (!std::exchange(record.refused, true)) refuse(id);
  return false;
}

void SchedulingQueue::refuse(PodId id) {
  PodLife& life = world_.pods[id];
  if (world_.cluster[id].is_daemon) return;
  life.refused_at = world_.now();
  if (life.displaced_by) world_.pods.blame(id, life.displaced_by);
  ++refusals_;
}

/// Their room is the pod's from now on, as a nomination would make it, and it starts when they would have stopped.
void SchedulingQueue::preempt(PodId id, std::span<const PodId> victims) {
  Pods& pods = world_.pods;
  for (const PodId victim : victims) {
    pods[id].starts_after = std::max(pods[id].starts_after, world_.now() + pods.time_to_stop(victim));
    pods.evict(victim, {"Preempted"});
    pods.remove(victim);
  }
}

std::vector<PodId> SchedulingQueue::still_refused(std::vector<PodId> ids) {
  if (ids.empty() || world_.nodes.any_starting()) return {};  // a spread may be waiting for those
  may_help_ |= std::erase_if(ids, [&](PodId id) { return !world_.record.pods[id].first_rejection; }) > 0;
  return ids;
}

std::vector<PodId> SchedulingQueue::unschedulable() {
  std::vector<PodId> ids = world_.pods.still_pending(refused_);
  refused_ = map_to_vector(ids, [&](PodId id) { return world_.pods.handle(id); });
  std::erase_if(ids, [&](PodId id) { return world_.cluster[id].is_daemon || !world_.record.pods[id].refused; });
  std::ranges::sort(ids);
  return ids;
}

}  // namespace sim::detail::timed
