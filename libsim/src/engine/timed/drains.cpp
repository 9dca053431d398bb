#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

Taint Drains::taint_for(NodeId id) const {
  const bool by_karpenter = world_.candidates[id].pool != nullptr;
  return {
      world_.snapshot.symbols.intern(by_karpenter ? disruption::disrupted_taint : "ToBeDeletedByClusterAutoscaler")};
}

void Drains::cordon(NodeId id) {
  const Taint taint = taint_for(id);
  world_.nodes.amend(id, [&](Node& node) {
    node.terminating = true;
    if (!contains(node.taints, taint)) node.taints.push_back(taint);
  });
}

void Drains::uncordon(NodeId id) {
  world_.nodes[id].drain.reset();
  world_.cluster.set_node(id, world_.cluster[id].node, NodePhase::Joined);
  world_.nodes.amend(id, [taint = taint_for(id)](Node& node) {
    node.terminating = false;
    std::erase(node.taints, taint);
  });
  std::erase_if(draining_, [&](Handle<NodeId> each) { return each.id == id; });
}

void Drains::begin(NodeId id, const Pods::Reason& reason) {
  NodeLife& life = world_.nodes[id];
  if (life.drain || life.stage == NodeStage::Lost) return;
  cordon(id);
  if (reason.is_scale_in && world_.is_undisturbed())
    world_.cluster.set_node(id, world_.cluster[id].node, NodePhase::Gone);
  life.drain = {reason};
  draining_.push_back(world_.nodes.handle(id));
  nudged_ = true;
  world_.recorder.note(Happening::NodeDraining, reason.word, life.name);
  const NodePool* pool = world_.candidates[id].pool;
  if (pool != nullptr && pool->grace_period)
    world_.nodes.later(id, *pool->grace_period, [this, id, reason] { world_.nodes.remove(id, reason); });
}

void Drains::force(NodeId id, const Pods::Reason& reason) {
  begin(id, reason);
  world_.provisioning.trigger();
}

void Drains::nudge(NodeId id) {
  if (std::optional<NodeLife::Drain>& drain = world_.nodes[id].drain) nudged_ = drain->is_nudged = true;
}

void Drains::nudge_all() {
  for (const Handle<NodeId> node : draining_) nudge(node.id);
}

bool Drains::progress() {
  if (!std::exchange(nudged_, false)) return false;
  std::erase_if(draining_, [&](Handle<NodeId> each) { return !world_.nodes.find(each); });
  for (const NodeId id : under_way()) advance(id);
  return true;
}

std::vector<NodeId> Drains::under_way() const {
  std::vector<NodeId> ids;
  for (const Handle<NodeId> node : draining_) {
    if (world_.nodes.find(node)) ids.push_back(node.id);
  }
  return ids;
}

bool Drains::any_forced() const {
  return std::ranges::any_of(draining_, [&](Handle<NodeId> node) {
    const std::optional<NodeLife::Drain>& drain = world_.nodes[node.id].drain;
    return drain && !drain->reason.is_scale_in && !drain->is_over;
  });
}

/// The pods that must be gone before the drain goes on. Karpenter leaves the critical ones until last. DaemonSet pods
/// go with the node.
std::vector<PodId> Drains::next_wave(NodeId id) const {
  const bool by_karpenter = world_.candidates[id].pool != nullptr;
  std::vector<PodId> pods = world_.cluster[id].pods;
  std::erase_if(pods, [&](PodId each) {
    const Pod& pod = *world_.pods[each].pod;
    return world_.cluster[each].is_daemon || pod.owner.kind == WorkloadKind::Node ||
           (by_karpenter && disruption::stays_to_the_end(pod));
  });
  const auto is_critical = [&](PodId each) {
    const std::string_view name = world_.pods[each].pod->spec->priority_class.text();
    return name == "system-cluster-critical" || name == "system-node-critical";
  };
  if (by_karpenter && !std::ranges::all_of(pods, is_critical)) std::erase_if(pods, is_critical);
  std::ranges::sort(pods,
                    [&](PodId a, PodId b) { return scheduler::comes_first(*world_.pods[a].pod, *world_.pods[b].pod); });
  return pods;
}

void Drains::advance(NodeId id) {
  NodeLife& life = world_.nodes[id];
  if (!life.drain || life.drain->is_over || life.stage == NodeStage::Lost ||
      !std::exchange(life.drain->is_nudged, false))
    return;
  const Pods::Reason reason = life.drain->reason;
  const std::vector<PodId> wave = next_wave(id);
  for (const PodId each : wave) {
    const Pod& pod = *world_.pods[each].pod;
    if (world_.candidates[id].pool == nullptr || !disruption::refuses_disruption(pod, world_.snapshot.now)) {
      if (world_.budgets.allows_evicting(each)) world_.pods.evict(each, reason);
    } else if (pod.started && pod.do_not_disrupt < longest_replay) {
      world_.nodes.later(id, *pod.started + *pod.do_not_disrupt - world_.snapshot.now, [this, id] { nudge(id); });
    }
  }
  if (!wave.empty()) return;
  life.drain->is_over = true;
  const Duration detaching = std::max(life.detached_at - world_.now(), Duration{});
  world_.nodes.later(id, detaching + world_.sampler.draw(world_.delays.termination),
                     [this, id, reason] { world_.nodes.remove(id, reason); });
}

}  // namespace sim::detail::timed
