#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

void Drains::begin(NodeId id, Eviction eviction) {
  NodeLife& life = run_.nodes[id];
  if (life.drain || world_[id].is_lost) return;
  world_.set_cordoned(id, true);
  life.drain = {eviction};
  draining_.push_back(world_.handle(id));
  is_any_due_ = true;
  recorder_.note(Happening::NodeDraining, to_string(eviction.reason), life.name);
  const NodePool* pool = run_.candidates[id].pool;
  if (pool != nullptr && pool->grace_period)
    later(id, *pool->grace_period, [this, id, eviction] { run_.nodes.remove(id, eviction); });
}

void Drains::force(NodeId id, Eviction eviction) {
  begin(id, eviction);
  run_.provisioning.trigger();
}

void Drains::cancel(NodeId id) {
  run_.nodes[id].drain.reset();
  world_.set_cordoned(id, false);
  std::erase_if(draining_, [&](Handle<NodeId> each) { return each.id == id; });
}

void Drains::wake(NodeId id) {
  if (std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain) is_any_due_ = drain->is_due = true;
}

void Drains::wake_all() {
  for (const Handle<NodeId> node : draining_) wake(node.id);
}

bool Drains::progress() {
  if (!is_any_due_) return false;
  is_any_due_ = false;
  std::erase_if(draining_, [&](Handle<NodeId> each) { return !world_.find(each); });
  for (const NodeId id : under_way()) advance(id);
  return true;
}

std::vector<NodeId> Drains::under_way() const {
  std::vector<NodeId> ids;
  for (const Handle<NodeId> node : draining_) {
    if (world_.find(node)) ids.push_back(node.id);
  }
  return ids;
}

bool Drains::any_forced() const {
  return std::ranges::any_of(draining_, [&](Handle<NodeId> node) {
    const std::optional<NodeLife::Drain>& drain = run_.nodes[node.id].drain;
    return drain && !is_voluntary(drain->eviction.reason) && !drain->is_over;
  });
}

void Drains::advance(NodeId id) {
  NodeLife& life = run_.nodes[id];
  if (!life.drain || !life.drain->is_due || life.drain->is_over || world_[id].is_lost) return;
  life.drain->is_due = false;
  const Eviction eviction = life.drain->eviction;
  const std::vector<PodId> pods = world_.next_to_evict(id);
  for (const PodId each : pods) {
    const Pod& pod = *cluster_[each].pod;
    if (run_.candidates[id].pool == nullptr || !disruption::refuses_disruption(pod, snapshot_.now)) {
      if (run_.budgets.allows_evicting(each)) run_.pods.evict(each, eviction);
    } else if (pod.started && pod.do_not_disrupt < longest_replay) {
      later(id, *pod.started + *pod.do_not_disrupt - snapshot_.now, [this, id] { wake(id); });
    }
  }
  if (!pods.empty()) return;
  life.drain->is_over = true;
  const Duration detaching = std::max(life.detached_at - now(), Duration{});
  later(id, detaching + run_.sampler.draw(delays_.termination),
        [this, id, eviction] { run_.nodes.remove(id, eviction); });
}

}  // namespace sim::detail::timed
