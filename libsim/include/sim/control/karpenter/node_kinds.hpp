#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sim/control/karpenter/node_view.hpp"
#include "sim/control/karpenter/requirements.hpp"

namespace sim::detail::karpenter {

/// Nodes that look alike to every rule of one decision.
struct NodeKind {
  Labels labels;
  std::vector<Taint> taints;
  SetId requirements;
  bool in_service = false;  ///< Some node of this kind has joined, and is not leaving.
};

using KindId = Id<struct NodeKindTag>;

/// Sorts nodes into kinds by their taints and by the labels that some rule reads. Thousands of nodes make a few kinds.
class NodeKinds {
 public:
  /// `keys` are in their canonical form.
  NodeKinds(const Cluster& cluster, std::set<Symbol> keys, RequirementSets& sets)
      : keys_(std::move(keys)), sets_(sets) {
    for (const NodeId id : cluster.nodes()) {
      const NodeState& state = cluster[id];
      const KindId kind = state.phase == NodePhase::Joined ? intern(state.node->labels, state.node->taints) : KindId{};
      of_node_.add(kind);
      if (kind && NodeView::counts(state)) kinds_[kind].in_service = true;
    }
  }

  KindId intern(const Labels& labels, const std::vector<Taint>& taints) {
    Labels read;
    for (const auto& [key, value] : labels) {
      if (keys_.contains(canonical(key))) read[key] = value;
    }
    const auto [entry, added] = ids_.try_emplace({read, taints});
    if (added) entry->second = kinds_.add({read, taints, sets_.intern(canonical(Selector::of(read)))});
    return entry->second;
  }

  /// By the Node object itself. Nothing for a node that has not joined.
  [[nodiscard]] KindId of(NodeId node) const { return of_node_[node]; }
  const NodeKind& operator[](KindId id) const { return kinds_[id]; }
  [[nodiscard]] const IdVector<KindId, NodeKind>& all() const { return kinds_; }

 private:
  std::set<Symbol> keys_;
  RequirementSets& sets_;
  std::map<std::pair<Labels, std::vector<Taint>>, KindId> ids_;
  IdVector<KindId, NodeKind> kinds_;
  IdVector<NodeId, KindId> of_node_;
};

}  // namespace sim::detail::karpenter
