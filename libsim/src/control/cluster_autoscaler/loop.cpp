#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail::autoscaler {
namespace {

/// The autoscaler takes pods by priority, and then in hash table order. Without a seed, the pods of each shape are
/// spaced evenly, which is the most typical such order.
void sort_pending(std::vector<PodId>& pods, const Cluster& cluster, TieBreaker& tie_breaker) {
  std::map<ShapeId, std::vector<PodId>> kinds;
  for (const PodId pod : pods) kinds[cluster[pod].shape].push_back(pod);
  std::vector<std::tuple<std::int64_t, double, PodId>> places;
  for (const auto& [shape, alike] : kinds) {
    for (std::size_t i = 0; i < alike.size(); ++i) {
      const double even = (static_cast<double>(i) + 0.5) / static_cast<double>(alike.size());
      places.emplace_back(-std::int64_t{cluster.shape_of(alike[i]).spec->priority},
                          tie_breaker.seeded() ? static_cast<double>(tie_breaker.pick(1U << 30U)) : even, alike[i]);
    }
  }
  std::ranges::sort(places);
  pods = map_to_vector(places, [](const auto& each) { return std::get<PodId>(each); });
}

}  // namespace

bool is_upcoming(const NodeState& state, const Snapshot& snapshot) {
  constexpr Duration time_to_start = std::chrono::minutes(15);
  const Node& node = *state.node;
  if (node.group.empty() || state.phase == NodePhase::Gone) return false;
  return state.phase == NodePhase::Launched ||
         (!is_ready(node, snapshot) && node.created + time_to_start > snapshot.now);
}

Loop::Loop(const Cluster& cluster, AutoScalingGroups& groups, Templates& templates, Symbols& symbols,
           TieBreaker& tie_breaker, std::vector<PodId> pending)
    : cluster_(cluster),
      settings_(cluster.snapshot().cluster_autoscaler),
      groups_(groups),
      templates_(templates),
      tie_breaker_(tie_breaker),
      sandbox_(cluster, symbols) {
  templates.refresh(groups, tie_breaker);
  std::vector<NodeId> nodes;
  for (const NodeId id : cluster.nodes_by_name()) {
    const NodeState& state = cluster[id];
    const GroupState* group_state = groups.of(state.node->group);
    if (group_state != nullptr && group_state->can_scale() && is_upcoming(state, cluster.snapshot())) {
      sandbox_.apply_template(id, templates[*group_state]);
    } else if (state.phase == NodePhase::Joined) {
      started_.push_back(id);
    }
    if (sandbox_.cluster()[id].phase == NodePhase::Joined) nodes.push_back(id);
  }
  node_count_ = std::ssize(nodes);
  health_ = Health::of(cluster);
  halted_ = why_halted(health_, settings_).has_value();
  if (halted_) return;

  const auto expendable = [&](PodId pod) { return is_expendable(*cluster.shape_of(pod).spec, settings_); };
  for (const PodId pod : cluster.pods()) {
    if (sandbox_.cluster()[pod].node && expendable(pod)) sandbox_.unbind(pod);
  }
  std::erase_if(pending, expendable);
  sort_pending(pending, cluster, tie_breaker);
  std::size_t turn = 0;
  std::set<ShapeId> unschedulable;
  for (const PodId pod : pending) {
    const bool has_no_claims = cluster[pod].claims.empty();
    if (const NodeId node = has_no_claims && unschedulable.contains(cluster[pod].shape)
                                ? NodeId{}
                                : sandbox_.schedule_round_robin(pod, nodes, turn)) {
      nominations_.emplace_back(pod, node);
    } else {
      unplaced_.push_back(pod);
      if (has_no_claims) unschedulable.insert(cluster[pod].shape);
    }
  }
  std::ranges::sort(unplaced_);
}

}  // namespace sim::detail::autoscaler
