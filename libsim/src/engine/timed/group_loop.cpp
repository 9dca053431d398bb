#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// Each scan copies the cluster. In a large one, a change to pods alone is looked at this often.
constexpr Duration review_period = std::chrono::minutes(1);

}  // namespace

void GroupLoop::begin() {
  for (const GroupState& group_state : world_.groups().all()) statuses_[&group_state];
  reviewed_at_ = -review_period;
  if (world_.scales_groups()) first_scan_ = jitter(interval_);
  tries_again_ = run_.engine.cluster_autoscaler.has_group_below_minimum();
}

void GroupLoop::forget_templates() {
  run_.engine.cluster_autoscaler.renew_templates();
  tries_again_ = true;
}

void GroupLoop::scan_at(Duration time) {
  if (time != Duration::max() && world_.scales_groups())
    scan_.set(tick_from(std::max(time, now()), interval_, first_scan_));
}

bool GroupLoop::is_large() const { return recorder_.nodes() > 100; }

void GroupLoop::notice() {
  if (!world_.scales_groups()) return;
  if (noticed_version_ != cluster_.version()) changed_at_ = now();
  noticed_version_ = cluster_.version();
  const bool has_news = tries_again_ || refusals_ != run_.queue.refusals() || node_version_ != cluster_.node_version();
  if (has_news || reviewed_version_ != cluster_.version())
    scan_at(std::max(scanned_at_ + Duration(1), is_large() && !has_news ? reviewed_at_ + review_period : Duration{}));
}

bool GroupLoop::may_help(PodId pod) const {
  if (!world_.scales_groups()) return false;
  const NodeId expected = world_[pod].node;
  return (expected && !cluster_[expected].node->group.empty()) || run_.pods[pod].refused_at >= unplaced_at_;
}

Duration GroupLoop::age_of(PodId id) const {
  const Pod& pod = *cluster_[id].pod;
  if (!run_.pods[id].is_from_snapshot || !pod.admitted) return now() - run_.pods[id].born;
  return pod.created == Time{} ? longest_replay : snapshot_.now - pod.created;
}

/// The Pending pods that are older than `--new-pod-scale-up-delay`, and than the delay of their own annotation.
std::vector<PodId> GroupLoop::pods_past_their_delay() {
  std::vector<PodId> pods = run_.queue.unschedulable();
  std::erase_if(pods, [&](PodId id) {
    const Duration delay = std::max(settings_.new_pod_delay, cluster_[id].pod->scale_up_delay);
    const bool waits = delay > Duration{} && age_of(id) <= delay;
    if (waits) scan_at(now() + delay - age_of(id) + Duration(1));
    return waits;
  });
  return pods;
}

/// It waits until the oldest pod is two seconds old, or half a minute if all are for GPUs, as more may be coming.
bool GroupLoop::are_old_enough(std::span<const PodId> pods) const {
  return std::ranges::any_of(pods, [&](PodId id) {
    const bool wants_gpu = cluster_.shape_of(id).requests.get(resource::nvidia_gpu) > 0;
    return cluster_[id].pod->unschedulable || age_of(id) >= std::chrono::seconds(wants_gpu ? 30 : 2);
  });
}

void GroupLoop::scan() {
  scanned_at_ = now();
  run_.queue.catch_up();
  for (GroupState& group_state : world_.groups().all()) {
    if (group_state.backoff && statuses_[&group_state].backs_off_until <= now()) group_state.backoff.reset();
    if (group_state.backoff) scan_at(statuses_[&group_state].backs_off_until);
  }
  const std::vector<PodId> pods = pods_past_their_delay();
  if (refusals_ != run_.queue.refusals()) nominated_.reset();
  refusals_ = run_.queue.refusals();
  node_version_ = cluster_.node_version();
  tries_again_ = !pods.empty() && !are_old_enough(pods);
  forget_stale_verdicts();
  const bool reviews = !is_large() || has_more_ || now() >= std::min(reviewed_at_ + review_period, deletes_at_);
  const bool looks_for_room =
      (!pods.empty() && !tries_again_) || run_.engine.cluster_autoscaler.has_group_below_minimum();
  if (reviews) std::tie(reviewed_version_, reviewed_at_) = std::pair(cluster_.version(), now());
  if (unneeded_.empty()) std::tie(deletes_at_, has_more_) = std::pair(Duration::max(), false);
  if (!looks_for_room && !(reviews && has_candidates())) return scan_at(next_deadline());

  const std::unique_ptr<autoscaler::Loop> loop = run_.engine.cluster_autoscaler.scan(pods);
  if (looks_for_room && scale_up(*loop)) {  // and then it does not scale down
    tries_again_ = true;
    return;
  }
  if (reviews) review(*loop);
  scan_at(next_deadline());
}

bool GroupLoop::scale_up(autoscaler::Loop& loop) {
  std::vector<PodId> stuck = loop.unplaced();
  for (const PodId pod : stuck) world_.nominate(pod, {});
  append(stuck, run_.pods.nominate(loop.nominations()));
  // Without a seed the pods always come in one order, so as in a round, a scale-up that has found no more pods a place
  // is the last until its nodes have started.
  const bool is_futile = !world_.tie_breaker().seeded() && nominated_ >= loop.nominations().size() &&
                         run_.nodes.any_starting() && !run_.engine.cluster_autoscaler.has_group_below_minimum();
  const std::vector<autoscaler::Increase> increases = is_futile ? std::vector<autoscaler::Increase>{} : loop.scale_up();
  if (increases.empty()) {
    if (!is_futile) nominated_.reset();
    const bool has_news =
        std::ranges::any_of(stuck, [&](PodId pod) { return run_.pods[pod].refused_at >= unplaced_at_; });
    unplaced_at_ = now();
    if (!world_.runs_karpenter()) run_.pods.diagnose(stuck);
    if (has_news) run_.provisioning.trigger();
    return false;
  }
  nominated_ = loop.nominations().size();
  run_.engine.cluster_autoscaler.note_scale_up(now());
  std::vector<PodId> planned;
  for (const autoscaler::Increase& increase : increases) {
    append(planned, increase.pods);
    ++increase.group_state->target;
    request(*increase.group_state, increase.pods);
  }
  run_.pods.note_launch_for(planned);
  return true;
}

}  // namespace sim::detail::timed
