#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// Each scan copies the cluster. In a large one, a change to pods alone is looked at this often.
constexpr Duration review_period = std::chrono::minutes(1);

}  // namespace

GroupLoop::GroupLoop(TimedRun& world) : world_(world), scan_(world.events, [this] { scan(); }) {}

void GroupLoop::begin() {
  for (const GroupState& member : world_.engine.groups().all()) statuses_[&member];
  reviewed_at_ = -review_period;
}

void GroupLoop::forget_templates() {
  world_.engine.templates().forget();
  world_.engine.templates().refresh(world_.engine.groups(), world_.tie_breaker);
  tries_again_ = true;
}

void GroupLoop::scan_at(Duration time) {
  if (time != Duration::max() && world_.engine.scales_groups())
    scan_.set(tick_from(std::max(time, world_.now()), world_.delays.scan));
}

bool GroupLoop::is_large() const { return world_.recorder.nodes() > 100; }

void GroupLoop::notice() {
  if (!world_.engine.scales_groups()) return;
  if (std::exchange(noticed_version_, world_.cluster.version()) != noticed_version_) changed_at_ = world_.now();
  const bool has_news =
      tries_again_ || refusals_ != world_.queue.refusals() || node_version_ != world_.cluster.node_version();
  if (has_news || reviewed_version_ != world_.cluster.version())
    scan_at(std::max(scanned_at_ + Duration(1), is_large() && !has_news ? reviewed_at_ + review_period : Duration{}));
}

bool GroupLoop::may_help(PodId pod) const {
  if (!world_.engine.scales_groups()) return false;
  const NodeId expected = world_.record.pods[pod].node;
  return (expected && !world_.cluster[expected].node->group.empty()) || world_.pods[pod].refused_at >= unplaced_at_;
}

/// It waits until the oldest pod is two seconds old, or half a minute if all are for GPUs, as more may be coming.
bool GroupLoop::are_old_enough(std::span<const PodId> pods) const {
  return std::ranges::any_of(pods, [&](PodId id) {
    const PodLife& life = world_.pods[id];
    const bool wants_gpu = world_.cluster.shape_of(id).requests.get(resource::nvidia_gpu) > 0;
    const bool is_from_before = !life.own && life.pod->admitted;
    return is_from_before || world_.now() - life.born >= std::chrono::seconds(wants_gpu ? 30 : 2);
  });
}

void GroupLoop::scan() {
  scanned_at_ = world_.now();
  world_.queue.catch_up();
  for (GroupState& member : world_.engine.groups().all()) {
    if (member.backoff && statuses_[&member].backs_off_until <= world_.now()) member.backoff.reset();
    if (member.backoff) scan_at(statuses_[&member].backs_off_until);
  }
  const std::vector<PodId> pods = world_.queue.unschedulable();
  if (std::exchange(refusals_, world_.queue.refusals()) != refusals_) nominated_.reset();
  node_version_ = world_.cluster.node_version();
  tries_again_ = !pods.empty() && !are_old_enough(pods);
  forget_stale_verdicts();
  const bool reviews = !world_.awaits_nodes() && (!is_large() || has_more_ ||
                                                  world_.now() >= std::min(reviewed_at_ + review_period, deletes_at_));
  const bool looks_for_room = !pods.empty() && !tries_again_;
  if (reviews) std::tie(reviewed_version_, reviewed_at_) = std::pair(world_.cluster.version(), world_.now());
  if (unneeded_.empty()) std::tie(deletes_at_, has_more_) = std::pair(Duration::max(), false);
  if (!looks_for_room && !(reviews && has_candidates())) return scan_at(next_deadline());

  const std::unique_ptr<autoscaler::Loop> loop = world_.consult_autoscaler(pods);
  if (looks_for_room && scale_up(*loop)) {  // and then it does not scale down
    tries_again_ = true;
    return;
  }
  if (reviews) review(*loop);
  scan_at(next_deadline());
}

bool GroupLoop::scale_up(autoscaler::Loop& loop) {
  Pods& pods = world_.pods;
  std::vector<PodId> stuck = loop.unplaced();
  for (const PodId pod : stuck) world_.record.pods[pod].node = {};
  std::vector<PodId> misplaced;
  for (const auto& [pod, node] : loop.nominations()) {
    world_.record.pods[pod].node = node;
    if (world_.nodes[node].join_failure) pods.blame(pod, world_.nodes[node].join_failure);
    if (world_.nodes[node].stage == NodeStage::Ready) misplaced.push_back(pod);
  }
  // As in `Rounds::grow_groups`, a wave ends once a scale-up has found no more pods a place.
  const bool is_futile = (nominated_ >= loop.nominations().size() && world_.nodes.any_starting()) ||
                         (world_.awaits_nodes() && grown_at_ && *grown_at_ + world_.delays.scan < world_.now());
  const std::vector<autoscaler::Increase> increases = is_futile ? std::vector<autoscaler::Increase>{} : loop.scale_up();
  if (increases.empty()) {
    if (!is_futile) nominated_.reset();
    append(stuck, world_.queue.still_refused(misplaced));
    const Duration before = std::exchange(unplaced_at_, world_.now());
    const bool has_news = std::ranges::any_of(stuck, [&](PodId pod) { return pods[pod].refused_at >= before; });
    if (!world_.engine.runs_karpenter()) pods.diagnose(stuck);
    if (has_news) world_.provisioning.trigger();
    return false;
  }
  nominated_ = loop.nominations().size();
  grown_at_ = world_.now();
  bool undoes = false;
  for (const autoscaler::Increase& increase : increases) {
    for (const PodId pod : increase.pods) undoes |= std::exchange(pods[pod].was_consolidated, false);
    ++increase.member->target;
    request(*increase.member, increase.pods);
  }
  if (undoes) world_.recorder.note_undone_scale_in();
  return true;
}

}  // namespace sim::detail::timed
