// EC2 Auto Scaling's part, and what Cluster Autoscaler makes of its failures.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration longest_backoff = std::chrono::minutes(30);
constexpr Duration backoff_memory = std::chrono::hours(3);
/// How soon a group that is short of its size tries again.
constexpr Duration refill_period = std::chrono::minutes(1);

}  // namespace

void GroupLoop::request(GroupState& member, std::span<const PodId> planned) {
  const NodeId id = world_.nodes.add({.name = world_.next_node_name(member.pool), .group = member.group->name});
  NodeLife& life = world_.nodes[id];
  life.planned = map_to_vector(planned, [&](PodId pod) { return world_.pods.handle(pod); });
  for (const PodId pod : planned) world_.record.pods[pod].node = id;
  ++statuses_[&member].requested;
  world_.recorder.note(
      Happening::NodeRequested,
      planned.empty() ? fmt::format("by node group {}, to reach its size", member.group->name)
                      : fmt::format("from node group {} for {}", member.group->name, counted(planned.size(), "pod")),
      life.name);
  world_.nodes.later(id, world_.sampler.draw(world_.delays.group_launch),
                     [this, id, &member, now = world_.now()] { launch(id, member, now); });
}

void GroupLoop::launch(NodeId id, GroupState& member, Duration requested_at) {
  autoscaler::AutoScalingGroups& fleet = world_.engine.groups();
  NodeLife& life = world_.nodes[id];
  Status& status = statuses_[&member];
  --status.requested;
  TypeTable& table = fleet.table(member);
  const std::shared_ptr<const Blame> denial = world_.cloud.why_it_is_denied(member.group->name);
  const std::optional<Offer> offer = denial ? std::nullopt : fleet.choose(member, world_.ec2, world_.tie_breaker);
  if (!offer) {
    Blame blame = denial ? *denial : Blame{fleet.why_no_launch(member, world_.ec2)};
    for (const Offer& each : fleet.offers(member)) {
      const std::string* fault = world_.cloud.shortage_of(table.type(each.type), table.markets()[each.market]);
      if (blame.fault.empty() && fault != nullptr) blame.fault = *fault;
    }
    ++world_.recorder.counts.launch_failures;
    world_.recorder.note(Happening::LaunchFailed, blame.cause.message, life.name);
    fail(member, blame, id);
    return world_.nodes.remove(id, {});
  }
  world_.ec2.launch(table, {&*offer, 1});
  Node node = fleet.make_node(member, *offer, world_.cluster[id].node->name);
  member.count(node, 1);
  life.member = &member;
  life.on_outcome = [this, id, &member](bool is_ready) {
    const NodeLife& outcome = world_.nodes[id];
    if (is_ready) statuses_[&member].created_at.reset();
    if (outcome.join_failure && outcome.member != nullptr) fail(member, *outcome.join_failure, id);
  };
  // Without an autoscaler to remove it, an instance that never joins stays.
  const bool is_watched = world_.engine.scales_groups() && member.group->autoscaled && !status.created_at;
  world_.nodes.launch(
      id, std::move(node),
      {&member.pool, &table, *offer, is_watched ? requested_at + world_.delays.join_timeout : 2 * longest_replay});
}

/// The autoscaler takes the group's size back, as far as its minimum, and leaves the group alone for a while: twice as
/// long as the time before.
void GroupLoop::fail(GroupState& member, const Blame& blame, NodeId id) {
  Status& status = statuses_[&member];
  const Duration now = world_.now();
  status.refills_at = now + refill_period;
  if (world_.engine.scales_groups() && member.group->autoscaled && !status.created_at) {
    member.target -= member.target > member.group->min_size ? 1 : 0;
    if (status.backs_off_until <= now) {
      const bool is_repeat = status.backoff > Duration{} && now - status.failed_at < backoff_memory;
      status.backoff =
          is_repeat ? std::max(std::min(2 * status.backoff, longest_backoff), status.backoff) : world_.delays.backoff;
      status.backs_off_until = now + status.backoff;
    }
    status.failed_at = now;
    member.backoff = blame.cause;
    nominated_.reset();
  }
  world_.cloud.note_failure(blame, world_.pods.still_pending(world_.nodes[id].planned),
                            std::max(status.backs_off_until, status.refills_at));
  world_.events.at(status.refills_at, [this, &member] { refill(member); });
}

void GroupLoop::refill(GroupState& member) {
  const Status& status = statuses_[&member];
  while (world_.now() >= status.refills_at && member.nodes + status.requested < member.target) request(member, {});
}

void GroupLoop::release(NodeId id) {
  GroupState* member = std::exchange(world_.nodes[id].member, nullptr);
  if (member == nullptr) return;
  member->count(*world_.cluster[id].node, -1);
  world_.events.after({}, [this, member] { refill(*member); });
}

void GroupLoop::create(Symbol name) {
  NodeGroup& group = *find_named(world_.snapshot.node_groups, name);
  const NodeGroup& planned = world_.future.planned_group(name);
  std::tie(group.min_size, group.max_size) = std::tie(planned.min_size, planned.max_size);
  GroupState& member = *world_.engine.groups().of(name);
  member.target = std::max(planned.desired_size, member.target);
  tries_again_ = true;
  if (member.target == 0) return;
  statuses_[&member].created_at = world_.now();
  refill(member);
  world_.events.after(world_.delays.group_creation_timeout, [this, &member] {
    if (statuses_[&member].created_at) fail_creation(member);
  });
}

/// EKS leaves such a group in place. It is taken to be deleted, as it must be before another try.
void GroupLoop::fail_creation(GroupState& member) {
  NodeGroup& group = *find_named(world_.snapshot.node_groups, member.group->name);
  member.target = group.min_size = group.max_size = 0;
  ++world_.recorder.counts.launch_failures;
  world_.recorder.note(
      Happening::LaunchFailed,
      fmt::format("creating node group {} fails (NodeCreationFailure), as no instance has joined", group.name));
  for (const NodeId id : world_.cluster.nodes()) {
    const NodeLife& life = world_.nodes[id];
    if (life.stage != NodeStage::Vacant && world_.cluster[id].node->group == group.name)
      world_.nodes.remove(id, {"NeverJoined"});
  }
  statuses_[&member] = {};
}

}  // namespace sim::detail::timed
