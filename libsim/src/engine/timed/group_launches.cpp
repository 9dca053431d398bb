// EC2 Auto Scaling's part, and what Cluster Autoscaler makes of its failures.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// How soon a group that is short of its size tries again.
constexpr Duration refill_period = std::chrono::minutes(1);

}  // namespace

void GroupLoop::request(GroupState& group_state, std::span<const PodId> planned) {
  const NodeId id = world_.request_node(group_state);
  NodeLife& life = run_.nodes.add(id);
  life.planned = map_to_vector(planned, [&](PodId pod) { return world_.handle(pod); });
  for (const PodId pod : planned) world_.nominate(pod, id);
  ++statuses_[&group_state].requested;
  recorder_.note(Happening::NodeRequested,
                 planned.empty() ? fmt::format("by node group {}, to reach its size", group_state.group->name)
                                 : fmt::format("from node group {} for {}", group_state.group->name,
                                               counted(planned.size(), "pod")),
                 life.name);
  later(id, run_.sampler.draw(delays_.group_launch),
        [this, id, &group_state, requested_at = now()] { launch(id, group_state, requested_at); });
}

void GroupLoop::launch(NodeId id, GroupState& group_state, Duration requested_at) {
  NodeLife& life = run_.nodes[id];
  Status& status = statuses_[&group_state];
  --status.requested;
  if (group_state.group->terminating) return run_.nodes.remove(id, {});
  if (const std::optional<Failure> failure = world_.launch(group_state, id).failure) {
    ++recorder_.counts.launch_failures;
    recorder_.note(Happening::LaunchFailed, failure->cause.message, life.name);
    fail(group_state, *failure, id);
    return run_.nodes.remove(id, {});
  }
  life.on_outcome = [this, id, &group_state](bool is_ready) {
    if (is_ready) statuses_[&group_state].created_at.reset();
    const std::optional<Failure>& failure = run_.nodes[id].join_failure;
    if (failure && world_[id].group != nullptr) fail(group_state, *failure, id);
  };
  // Without an autoscaler to remove it, an instance that never joins stays.
  const bool is_watched = group_state.group->autoscaled && !status.created_at;
  run_.nodes.start(
      id, world_.faults().of_group(Fault::Kind::NeverJoins, *group_state.group),
      is_watched ? requested_at + delays_.join_timeout.value_or(settings_.provision_time) : 2 * longest_replay);
}

/// The autoscaler takes the group's size back, as far as its minimum, and leaves the group alone for a while: twice as
/// long as the time before.
void GroupLoop::fail(GroupState& group_state, const Failure& failure, NodeId id) {
  Status& status = statuses_[&group_state];
  status.refills_at = now() + refill_period;
  if (group_state.group->autoscaled && !status.created_at && !run_.group_updates.is_updating(*group_state.group)) {
    group_state.target -= group_state.target > group_state.group->min_size ? 1 : 0;
    if (status.backs_off_until <= now()) {
      const bool is_repeat = status.backoff > Duration{} && now() - status.failed_at < settings_.backoff_reset;
      status.backoff = is_repeat ? std::max(std::min(2 * status.backoff, settings_.max_backoff), status.backoff)
                                 : delays_.backoff.value_or(settings_.initial_backoff);
      status.backs_off_until = now() + status.backoff;
    }
    status.failed_at = now();
    group_state.backoff = failure;
    nominated_.reset();
  }
  run_.cloud.note_failure(failure, still_pending(run_.nodes[id].planned),
                          std::max(status.backs_off_until, status.refills_at));
  events_.at(status.refills_at, [this, &group_state] { refill(group_state); });
}

void GroupLoop::refill(GroupState& group_state) {
  const Status& status = statuses_[&group_state];
  while (now() >= status.refills_at && group_state.nodes + status.requested < group_state.target)
    request(group_state, {});
}

void GroupLoop::release(NodeId id) {
  GroupState* group_state = world_[id].group;
  if (group_state == nullptr) return;
  world_.detach_from_group(id);
  events_.after({}, [this, group_state] { refill(*group_state); });
}

void GroupLoop::create(Symbol name) {
  NodeGroup& group = world_.node_group(name);
  const NodeGroup& planned = run_.future.planned_group(name);
  std::tie(group.min_size, group.max_size) = std::tie(planned.min_size, planned.max_size);
  GroupState& group_state = *world_.groups().of(name);
  group_state.target = std::max(planned.desired_size, group_state.target);
  tries_again_ = true;
  if (group_state.target == 0) return;
  statuses_[&group_state].created_at = now();
  refill(group_state);
  events_.after(delays_.group_creation_timeout, [this, &group_state] {
    if (statuses_[&group_state].created_at) fail_creation(group_state);
  });
}

/// EKS leaves such a group in place. It is taken to be deleted, as it must be before another try.
void GroupLoop::fail_creation(GroupState& group_state) {
  NodeGroup& group = world_.node_group(group_state.group->name);
  group_state.target = group.min_size = group.max_size = 0;
  ++recorder_.counts.launch_failures;
  recorder_.note(
      Happening::LaunchFailed,
      fmt::format("creating node group {} fails (NodeCreationFailure), as no instance has joined", group.name));
  for (const NodeId id : cluster_.nodes()) {
    if (cluster_[id].phase != NodePhase::Gone && cluster_[id].node->group == group.name)
      run_.nodes.remove(id, {Removal::NeverJoined});
  }
  statuses_[&group_state] = {};
}

}  // namespace sim::detail::timed
