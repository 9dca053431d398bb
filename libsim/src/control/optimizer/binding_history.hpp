#pragma once

#include "sim/detail/cluster/cluster.hpp"

namespace sim::detail::optimizer {

/// What a bound must know of a run to use the rules that depend on the order of events. kube-scheduler applies spread
/// and affinity to the nodes and pods that are there when a pod is bound, and those need not be there at the end.
struct BindingHistory {
  /// The shapes of the pods that left a node during the run, and of the DaemonSet pods that came to one.
  std::set<ShapeId> passing_shapes;
  /// Claims that need not add an attachment to their pod's node, such as those that several pods mount.
  std::set<ClaimId> uncounted_claims;
  std::map<Symbol, std::int64_t> launches_by_pool;

  /// Whether a node was there, with the same labels and taints, whenever a pod was bound.
  [[nodiscard]] static bool is_steady(const Cluster& cluster, NodeId id) {
    const std::vector<Node>& given = cluster.snapshot().nodes;
    const NodeState& state = cluster[id];
    return id.index() < given.size() && state.node.get() == &given[id.index()] && !state.node->upcoming &&
           state.phase == NodePhase::Joined && !state.leaving();
  }

  /// Whether all the pods that a query ever selected are either being placed, or stay on steady nodes.
  [[nodiscard]] bool is_settled(const Cluster& cluster, QueryId query) const {
    const auto is_selected = [&](ShapeId shape) { return cluster.shapes()[shape].is_selected_by(query); };
    const auto is_on_steady_node = [&](const auto& entry) {
      return cluster[entry.first].phase == NodePhase::Gone || is_steady(cluster, entry.first);
    };
    return std::ranges::none_of(passing_shapes, is_selected) &&
           std::ranges::all_of(cluster.selected(query), is_on_steady_node);
  }
};

}  // namespace sim::detail::optimizer
