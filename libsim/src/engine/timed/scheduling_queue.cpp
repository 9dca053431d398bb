#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

namespace {

/// About how long kube-scheduler takes to refuse a pod, and to write a new reason into its status. It waits for that.
constexpr Duration time_to_refuse = std::chrono::milliseconds(1);
constexpr Duration time_to_write = std::chrono::milliseconds(5);
/// So much of its work is done at one moment of the clock.
constexpr Duration time_slice = std::chrono::milliseconds(100);

bool depends_on_others(const PodSpec& spec) { return !spec.affinity.empty() || !spec.spread.empty(); }

}  // namespace

/// A pod whose back-off is not over is tried too, but after all others. Refused pods come back from a hash map, and
/// back-offs end by whole seconds, so with a seed those of the same second come in any order.
void SchedulingQueue::push(PodId id) {
  using std::chrono::floor;
  using std::chrono::seconds;
  const Pod& pod = *cluster_[id].pod;
  const PodLife& life = run_.pods[id];
  Duration turn = now();
  if (life.refusals > 0) {
    const Duration backoff_end = life.last_refused_at + seconds(std::min(1 << std::min(life.refusals - 1, 4), 10));
    turn = floor<seconds>(backoff_end > now() ? backoff_end + seconds(1) : life.last_refused_at);
  }
  const bool is_shuffled = life.refusals > 0 && world_.tie_breaker().seeded();
  const Time created = is_shuffled ? floor<seconds>(pod.created) : pod.created;
  const std::uint64_t serial =
      is_shuffled ? world_.tie_breaker().pick(std::numeric_limits<std::uint32_t>::max()) : ++pushed_;
  active_.push_back(
      {{!cluster_[id].is_daemon, -std::int64_t{pod.spec->priority}, turn, created, serial}, world_.handle(id)});
  std::ranges::push_heap(active_, std::greater{}, &Entry::rank);
}

void SchedulingQueue::retry(std::vector<Handle<PodId>>& pods) {
  for (const PodId id : still_pending(std::exchange(pods, {}))) push(id);
}

bool SchedulingQueue::serve() {
  if (!has_refused()) may_help_ = has_new_node_ = false;
  const bool has_changed = node_version_ != cluster_.node_version();
  node_version_ = cluster_.node_version();
  if (has_changed && has_refused()) std::tie(may_help_, retry_from_) = std::pair(true, busy_until_);
  if (may_help_ && now() < retry_from_) {
    backoff_.set(retry_from_);
  } else if (may_help_) {
    // A back-off starts at one second and ends at ten, which is where a long queue has got to.
    retry_from_ = now() + std::chrono::seconds(refused_.size() > 100 ? 10 : 1);
    if (std::exchange(has_new_node_, false)) retried_at_ = now();
    may_help_ = false;
    append(refused_, std::exchange(dependents_, {}));
    retry(refused_);
  }
  if (active_.empty()) return false;
  if (busy_until_ < now() + time_slice || is_catching_up_) {
    offer_pods();
    return true;
  }
  backoff_.set(busy_until_);
  return false;
}

void SchedulingQueue::catch_up() {
  retry_from_ = busy_until_ = now();
  is_catching_up_ = true;
  serve();
  is_catching_up_ = false;
}

/// A pod that is placed may open a way for one with affinity or spread rules, so those get another turn in the pass.
void SchedulingQueue::offer_pods() {
  if (!scheduler_ || !scheduler_->is_current()) scheduler_ = std::make_unique<SchedulerRunner>(world_);
  const bool had_refused = !refused_.empty();
  std::vector<PodId> left;
  while (!active_.empty() && (busy_until_ < now() + time_slice || is_catching_up_)) {
    std::ranges::pop_heap(active_, std::greater{}, &Entry::rank);
    const Handle<PodId> pod = active_.back().pod;
    active_.pop_back();
    if (world_.find(pod) && world_[pod.id].waits()) {
      if (offer(*scheduler_, pod.id)) {
        has_placed_ = true;
        may_help_ |= had_refused;
      } else {
        (depends_on_others(*cluster_[pod.id].pod->spec) ? dependents_ : refused_).push_back(pod);
        left.push_back(pod.id);
      }
    }
    if (active_.empty() && std::exchange(has_placed_, false)) retry(dependents_);
  }
  if (active_.empty()) append(refused_, std::exchange(dependents_, {}));
  sort_unique(left);
  if (!world_.autoscales()) run_.pods.diagnose(left);
}

/// The reason counts the nodes by their objections, so it is new whenever a node has changed. Writing it uses up the
/// same rate limit as bindings do.
void SchedulingQueue::spend_time_on_refusal(PodId id) {
  PodLife& life = run_.pods[id];
  ++life.refusals;
  life.last_refused_at = now();
  const bool has_new_reason = std::exchange(life.refused_version, node_version_) != node_version_;
  if (is_catching_up_) return;
  busy_until_ = std::max(busy_until_, now()) + time_to_refuse;
  if (has_new_reason && delays_.scheduler_request > Duration{})
    busy_until_ = std::max(busy_until_, requests_.take(now())) + time_to_write;
}

bool SchedulingQueue::offer(SchedulerRunner& scheduler, PodId id) {
  const bool was_refused = world_[id].refused;
  const scheduler::Decision decision = scheduler.decide(id);
  if (!decision.node) {
    if (!was_refused && !cluster_[id].is_daemon) note_first_refusal(id);
    spend_time_on_refusal(id);
    return false;
  }
  preempt(id, decision.victims);
  run_.pods.bind(id, decision.node, requests_.take(now()));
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
  append(ids, still_pending(dependents_));
  append(ids, still_pending(map_to_vector(active_, &Entry::pod)));
  std::erase_if(ids, [&](PodId id) { return cluster_[id].is_daemon || !world_[id].refused; });
  std::ranges::sort(ids);
  return ids;
}

}  // namespace sim::detail::timed
