#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration update_period = std::chrono::seconds(10);
/// How long an update waits for a node to join, or for a drain to end.
constexpr Duration update_timeout = std::chrono::minutes(15);
/// How long EC2 Auto Scaling lets a node drain when its group shrinks.
constexpr Duration scale_in_timeout = std::chrono::minutes(5);

std::int64_t most_unavailable(const autoscaler::GroupState& state) {
  constexpr std::int64_t quota = 100;
  return std::clamp<std::int64_t>(state.group->update.max_unavailable.of(state.target), 1, quota);
}

std::string edit_of(const NodeGroup& group, const std::string& field) {
  return fmt::format("node group {} changes its {}", group.name, field);
}

}  // namespace

void GroupUpdates::begin() {
  for (const NodeGroup& group : snapshot_.node_groups) {
    if (group.edited_field) update(group, edit_of(group, *group.edited_field));
  }
}

std::vector<NodeId> GroupUpdates::nodes_of(const GroupState& state) const {
  return filtered(cluster_.nodes(), [&](NodeId id) { return world_[id].group == &state; });
}

bool GroupUpdates::has_all_nodes(const GroupState& state) const {
  return state.nodes >= state.target &&
         std::ranges::none_of(nodes_of(state), [&](NodeId id) { return world_[id].is_starting; });
}

void GroupUpdates::apply(const NodeGroup& version) {
  const NodeGroup before = *find_group(snapshot_.node_groups, version.name.text());
  const std::int64_t surge = entry_or_empty(updates_, before.name).surge;
  NodeGroup& group = world_.apply(version);
  GroupState& state = *world_.groups().of(group.name);
  const bool relabels = group.managed && (group.labels != before.labels || group.taints != before.taints);
  for (const NodeId id : relabels ? nodes_of(state) : std::vector<NodeId>{}) {
    world_.update_node(id, [&](Node& node) { autoscaler::relabel(node, before, group); });
    for (const PodId pod : cluster_[id].pods) run_.pods.heed_taints(pod);
    run_.controllers.sync_daemon_pods(id);
  }
  // An autoscaler owns the size of its group, unless the new version sets another than the old one did.
  const std::int64_t asked = group.desired_size != before.desired_size ? group.desired_size : state.target - surge;
  const std::int64_t size = std::max(std::min(asked, group.max_size), group.min_size) + surge;
  group.max_size += surge;
  while (state.target > size) shrink(state);
  state.target = size;
  run_.groups.refill(state);
  run_.groups.forget_templates();
  if (version.edited_field) update(group, edit_of(group, *version.edited_field));
}

void GroupUpdates::update(const NodeGroup& group, const std::string& cause) {
  GroupState& state = *world_.groups().of(group.name);
  const std::vector<NodeId> old = nodes_of(state);
  if (old.empty()) return;
  if (!group.managed) {
    return world_.warnings().add(
        "EKS updates only managed node groups, so the running nodes of others stay as they are",
        fmt::format("node group {}", group.name));
  }
  for (const NodeId id : old) run_.nodes.note_outdated(id, cause);
  Update& under_way = updates_[group.name];
  under_way.phase = Update::Phase::ScaleUp;
  under_way.progressed_at = now();
  under_way.old = map_to_vector(old, [&](NodeId id) { return world_.handle(id); });
  const std::int64_t surge =
      group.update.surges ? std::max<std::int64_t>(2 * std::ssize(group.zones), most_unavailable(state)) : 0;
  const std::int64_t more = std::max<std::int64_t>(surge - under_way.surge, 0);
  under_way.surge += more;
  state.target += more;
  world_.node_group(group.name).max_size += more;
  run_.groups.refill(state);
  tick_.set(now());
}

void GroupUpdates::remove(const NodeGroup& group) {
  GroupState& state = *world_.groups().of(group.name);
  NodeGroup& emptied = world_.node_group(group.name);
  state.target = emptied.min_size = emptied.max_size = emptied.desired_size = 0;
  updates_.erase(group.name);
  emptied.terminating = true;
  for (const NodeId id : nodes_of(state)) {
    run_.nodes.note_outdated(id, fmt::format("node group {} is deleted", group.name));
    world_.detach_from_group(id);
    run_.drains.begin(id, {Removal::Deleted}, scale_in_timeout);
  }
}

void GroupUpdates::tick() {
  for (auto each = updates_.begin(); each != updates_.end();) {
    const bool is_over = advance(*world_.groups().of(each->first), each->second);
    each = is_over ? updates_.erase(each) : std::next(each);
  }
  run_.note_roll(now());
  if (!updates_.empty()) tick_.set(now() + update_period);
}

bool GroupUpdates::advance(GroupState& state, Update& update) {
  const auto is_gone = [&](Handle<NodeId> node) { return !world_.find(node); };
  std::erase_if(update.old, is_gone);
  if (std::erase_if(update.draining, is_gone) > 0) update.progressed_at = now();
  if (update.phase == Update::Phase::ScaleDown) return scale_down(state, update);
  if (has_all_nodes(state)) {
    update.progressed_at = now();
    if (update.phase == Update::Phase::ScaleUp) set_unschedulable(update, true);
    update.phase = Update::Phase::Upgrade;
    replace_nodes(state, update);
  } else if (now() - update.progressed_at >= update_timeout) {
    fail(state, update, "its new nodes have not joined within 15m (NodeCreationFailure)");
  }
  return false;
}

void GroupUpdates::replace_nodes(GroupState& state, Update& update) {
  for (const Handle<NodeId> node : update.draining) {
    const std::optional<NodeLife::Drain>& drain = run_.nodes[node.id].drain;
    if (!drain || drain->is_over || state.group->update.forces || now() - drain->began < update_timeout) continue;
    run_.drains.report_if_blocked(node.id);
    return fail(
        state, update,
        fmt::format("the pods of {} have not left within 15m (PodEvictionFailure)", cluster_[node.id].node->name));
  }
  std::vector<Handle<NodeId>> waiting =
      filtered(update.old, [&](Handle<NodeId> node) { return !run_.nodes[node.id].drain; });
  while (!waiting.empty() && std::ssize(update.draining) < most_unavailable(state)) {
    const auto next = waiting.begin() + static_cast<std::ptrdiff_t>(world_.tie_breaker().pick(waiting.size()));
    run_.drains.begin(next->id, {Removal::Updated},
                      state.group->update.forces ? std::optional(update_timeout) : std::nullopt);
    update.draining.push_back(*next);
    waiting.erase(next);
  }
  if (waiting.empty() && update.draining.empty()) update.phase = Update::Phase::ScaleDown;
}

bool GroupUpdates::scale_down(GroupState& state, Update& update) {
  if (!update.draining.empty()) return false;
  if (update.surge == 0) return true;
  --update.surge;
  --world_.node_group(state.group->name).max_size;
  if (const NodeId id = shrink(state)) update.draining.push_back(world_.handle(id));
  return false;
}

void GroupUpdates::fail(const GroupState& state, Update& update, const std::string& why) {
  recorder_.note_finding({Replay::Finding::Kind::UpdateFailed, fmt::format("Node group {}", state.group->name),
                          fmt::format("its update fails, as {}", why)});
  for (const Handle<NodeId> node : std::exchange(update.draining, {})) {
    const std::optional<NodeLife::Drain>& drain = run_.nodes[node.id].drain;
    if (drain && !drain->is_over) run_.drains.cancel(node.id);
  }
  set_unschedulable(update, false);
  update.phase = Update::Phase::ScaleDown;
}

void GroupUpdates::set_unschedulable(const Update& update, bool is_unschedulable) {
  for (const Handle<NodeId> old : update.old)
    world_.update_node(old.id, [&](Node& node) { node.cordoned = is_unschedulable; });
}

/// EC2 Auto Scaling takes the oldest instance of the fullest zone. After an update that has failed, EKS takes back the
/// new nodes and leaves the old.
NodeId GroupUpdates::shrink(GroupState& state) {
  state.target = std::max<std::int64_t>(state.target - 1, 0);
  const std::vector<NodeId> nodes = filtered(nodes_of(state), [&](NodeId id) { return !run_.nodes[id].drain; });
  if (std::ssize(nodes) <= state.target) return {};
  const NodeId id = std::ranges::min(nodes, {}, [&](NodeId each) {
    const Node& node = *cluster_[each].node;
    return std::tuple(!world_[each].is_starting, run_.nodes.is_outdated(each),
                      -state.by_zone.get(node.labels.get(label::zone)), node.created, node.name.text());
  });
  world_.detach_from_group(id);
  run_.drains.begin(id, {Removal::Deleted}, scale_in_timeout);
  return id;
}

}  // namespace sim::detail::timed
