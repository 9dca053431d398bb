// Cluster Autoscaler's scale-down, with its timers.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

constexpr Duration unremovable_recheck = std::chrono::minutes(5);
constexpr Duration eviction_timeout = std::chrono::minutes(2);
constexpr std::size_t most_deleted_at_once = 10;

}  // namespace

void GroupLoop::forget_stale_verdicts() {
  std::erase_if(unremovable_,
                [&](const auto& each) { return each.second <= world_.now() || !world_.nodes.find(each.first); });
  std::erase_if(unneeded_, [&](const auto& each) { return !world_.nodes.find(each.first); });
}

bool GroupLoop::has_candidates() const {
  if (!unneeded_.empty()) return true;
  const Cluster& cluster = world_.cluster;
  for (const NodeId id : world_.snapshot.cluster_autoscaler.scale_down ? cluster.nodes() : IdRange<NodeId>{}) {
    const NodeLife& life = world_.nodes[id];
    const auto is_it = [&](const auto& each) { return each.first.id == id; };
    if (life.stage == NodeStage::Ready && std::ranges::none_of(unremovable_, is_it) &&
        !autoscaler::screen(cluster, id, life.member).kept)
      return true;
  }
  return false;
}

/// A node that was found unremovable is worth another look only if something has changed since.
Duration GroupLoop::next_deadline() const {
  Duration next = has_more_ ? world_.now() : deletes_at_;
  for (const auto& [node, until] : unremovable_) {
    if (changed_at_ > until - unremovable_recheck) next = std::min(next, until);
  }
  return next == Duration::max() ? next : std::max(next, world_.now() + Duration(1));
}

void GroupLoop::review(autoscaler::Loop& loop) {
  std::set<NodeId> frozen;
  for (const auto& [node, until] : unremovable_) frozen.insert(node.id);
  const std::vector<NodeId> known = map_to_vector(unneeded_, [](const auto& each) { return each.first.id; });
  const autoscaler::ScaleDown plan = loop.scale_down(world_.allowance, world_.snapshot.now, frozen, known);
  has_more_ = plan.has_more;

  for (const NodeId id : plan.verdicts.ids()) {
    const std::optional<KeepReason> kept = plan.verdicts[id].kept;
    if (kept == KeepReason::NoPlaceToMovePods || kept == KeepReason::BlockedByPod)
      unremovable_.emplace_back(world_.nodes.handle(id), world_.now() + unremovable_recheck);
    if (plan.verdicts[id].blocking == BlockingReason::UnmovableKubeSystemPod)
      changed_at_ = world_.now() + Duration(1);  // it ages
  }
  const auto before = std::exchange(unneeded_, {});
  for (const NodeId id : plan.unneeded) {
    if (world_.nodes[id].stage < NodeStage::Ready || world_.nodes[id].member == nullptr) continue;
    const auto* since = find_if(before, [&](const auto& each) { return each.first.id == id; });
    unneeded_.emplace_back(world_.nodes.handle(id), since != nullptr ? since->second : world_.now());
    if (since == nullptr) set_candidate_taint(id, true);
  }
  for (const NodeId id : known) {
    if (!contains(plan.unneeded, id)) set_candidate_taint(id, false);
  }
  remove_unneeded();
}

void GroupLoop::set_candidate_taint(NodeId id, bool on) {
  const Taint soft = autoscaler::candidate_taint(world_.snapshot.symbols);
  world_.nodes.amend(id, [&](Node& node) {
    std::erase(node.taints, soft);
    if (on) node.taints.push_back(soft);
  });
}

Duration GroupLoop::due_time(NodeId id, Duration since) const {
  const ClusterAutoscalerSettings& settings = world_.snapshot.cluster_autoscaler;
  const ScaleDownSettings own = autoscaler::scale_down_settings(*world_.nodes[id].member->group, settings.defaults);
  const Duration due = since + (world_.cluster[id].digest.ready ? own.unneeded_time : own.unready_time);
  return grown_at_ ? std::max(due, *grown_at_ + settings.delay_after_add) : due;
}

/// Up to ten nodes go at once, of which one may have pods to evict.
void GroupLoop::remove_unneeded() {
  const auto has_pods = [&](NodeId id) { return world_.cluster[id].pods.size() > world_.nodes[id].daemons.size(); };
  std::vector<NodeId> going = world_.drains.under_way();
  std::erase_if(going,
                [&](NodeId id) { return world_.cluster[id].node->group.empty() || world_.nodes[id].is_interrupted; });
  deletes_at_ = Duration::max();
  std::erase_if(unneeded_, [&](const auto& each) {
    const NodeId id = each.first.id;
    const Duration due = due_time(id, each.second);
    if (due > world_.now() || going.size() >= most_deleted_at_once ||
        (has_pods(id) && std::ranges::any_of(going, has_pods))) {
      deletes_at_ = std::min(deletes_at_, due);
      world_.note_activity(due);
      return false;
    }
    take_away(going.emplace_back(id), has_pods(id));
    return true;
  });
}

/// It gives up on a node whose pods it may not evict.
void GroupLoop::take_away(NodeId id, bool has_pods) {
  GroupState& member = *world_.nodes[id].member;
  --member.target;
  release(id);
  world_.drains.begin(id, {has_pods ? "Underutilized" : "Empty", nullptr, true});
  world_.nodes.later(id, eviction_timeout, [this, id, &member] {
    NodeLife& life = world_.nodes[id];
    const auto stays = [&](PodId pod) {
      return world_.pods[pod].stage != PodStage::Stopping && !world_.budgets.allows_evicting(pod);
    };
    if (life.is_interrupted || life.stage == NodeStage::Lost || std::ranges::none_of(world_.cluster[id].pods, stays))
      return;
    world_.drains.uncordon(id);
    set_candidate_taint(id, false);
    life.member = &member;
    member.count(*world_.cluster[id].node, 1);
    ++member.target;
    unremovable_.emplace_back(world_.nodes.handle(id), world_.now() + unremovable_recheck);
  });
}

}  // namespace sim::detail::timed
