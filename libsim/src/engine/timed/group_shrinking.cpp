// Cluster Autoscaler's scale-down, with its timers.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
void GroupLoop::forget_stale_verdicts() {
  std::erase_if(unremovable_, [&](const auto& each) { return each.second <= now() || !world_.find(each.first); });
  std::erase_if(unneeded_, [&](const auto& each) { return !world_.find(each.first); });
}

bool GroupLoop::has_candidates() const {
  if (!unneeded_.empty()) return true;
  if (!snapshot_.cluster_autoscaler.scale_down) return false;
  for (const NodeId id : cluster_.nodes()) {
    const auto is_it = [&](const auto& each) { return each.first.id == id; };
    if (cluster_[id].phase == NodePhase::Joined && !world_[id].is_starting &&
        std::ranges::none_of(unremovable_, is_it) &&
        !autoscaler::check_eligibility(cluster_, id, world_[id].group).kept)
      return true;
  }
  return false;
}

/// A node that was found unremovable is worth another look only if something has changed since.
Duration GroupLoop::next_deadline() const {
  Duration next = has_more_ ? now() : deletes_at_;
  for (const auto& [node, until] : unremovable_) {
    if (changed_at_ > until - settings_.unremovable_recheck) next = std::min(next, until);
  }
  return next == Duration::max() ? next : std::max(next, now() + Duration(1));
}

void GroupLoop::review(autoscaler::Loop& loop) {
  std::set<NodeId> frozen;
  for (const auto& [node, until] : unremovable_) frozen.insert(node.id);
  const std::vector<NodeId> known = map_to_vector(unneeded_, [](const auto& each) { return each.first.id; });
  const autoscaler::ScaleDown plan = loop.scale_down(world_.allowance(), snapshot_.now, frozen, known);
  has_more_ = plan.has_more;

  for (const NodeId id : plan.verdicts.ids()) {
    const std::optional<KeepReason> kept = plan.verdicts[id].kept;
    if (kept == KeepReason::NoPlaceToMovePods || kept == KeepReason::BlockedByPod)
      unremovable_.emplace_back(world_.handle(id), now() + settings_.unremovable_recheck);
    if (plan.verdicts[id].blocking == BlockingReason::UnmovableKubeSystemPod)
      changed_at_ = now() + Duration(1);  // such a pod stops blocking as it ages
  }
  const auto before = std::exchange(unneeded_, {});
  for (const NodeId id : plan.unneeded) {
    if (world_[id].is_starting || world_[id].group == nullptr) continue;
    if (run_.group_updates.is_updating(*world_[id].group->group)) continue;
    const auto* since = find_if(before, [&](const auto& each) { return each.first.id == id; });
    unneeded_.emplace_back(world_.handle(id), since != nullptr ? since->second : now());
    if (since == nullptr) run_.engine.cluster_autoscaler.set_deletion_candidate(id, true);
  }
  for (const NodeId id : known) {
    if (!contains(plan.unneeded, id)) run_.engine.cluster_autoscaler.set_deletion_candidate(id, false);
  }
  remove_unneeded();
}

/// By default up to ten nodes go at once, of which one may have pods to evict.
void GroupLoop::remove_unneeded() {
  const auto has_pods = [&](NodeId id) { return cluster_[id].pods.size() > world_[id].daemon_pods.size(); };
  std::vector<NodeId> going = run_.drains.under_way();
  std::erase_if(going, [&](NodeId id) { return cluster_[id].node->group.empty() || run_.nodes[id].is_interrupted; });
  deletes_at_ = Duration::max();
  const auto removed = std::erase_if(unneeded_, [&](const auto& each) {
    const NodeId id = each.first.id;
    const Duration due = run_.engine.cluster_autoscaler.removal_time(id, each.second);
    const bool is_busy = std::ssize(going) >= settings_.max_deletions ||
                         (has_pods(id) && std::ranges::count_if(going, has_pods) >= settings_.max_drains);
    if (due > now() || is_busy) {
      deletes_at_ = std::min(deletes_at_, due);
      run_.note_activity(due);
      return false;
    }
    take_away(going.emplace_back(id), has_pods(id));
    return true;
  });
  if (removed > 0) run_.engine.cluster_autoscaler.pause_scale_down(now() + settings_.delay_after_delete);
}

/// It gives up on a node whose pods it may not evict.
void GroupLoop::take_away(NodeId id, bool has_pods) {
  GroupState& group_state = *world_[id].group;
  run_.engine.cluster_autoscaler.decrease_size(id);
  run_.drains.begin(id, {has_pods ? Removal::Underutilized : Removal::Empty});
  later(id, settings_.delay_after_taint + settings_.eviction_time, [this, id, &group_state] {
    const auto stays = [&](PodId pod) {
      return world_[pod].phase != PodPhase::Terminating && !run_.budgets.allows_evicting(pod);
    };
    if (run_.nodes[id].is_interrupted || world_[id].is_lost || std::ranges::none_of(cluster_[id].pods, stays)) return;
    run_.drains.report_if_blocked(id);
    run_.drains.cancel(id);
    run_.engine.cluster_autoscaler.set_deletion_candidate(id, false);
    world_.attach_to_group(id);
    ++group_state.target;
    unremovable_.emplace_back(world_.handle(id), now() + settings_.unremovable_recheck);
  });
}

}  // namespace sim::detail::timed
