#pragma once

#include "control/disruption/candidates.hpp"
#include "control/optimizer/assignment.hpp"

namespace sim::detail::disruption {

/// Some nodes to remove, and where their pods go. Pods on other nodes stay, so a node that receives pods only fills up,
/// and no move has to wait for another to make room.
struct Repacking {
  /// The nodes removed in one action, and where their pods go.
  struct Stage {
    std::vector<NodeId> nodes;
    optimizer::Placements placements;
  };

  std::vector<NodeId> removed;
  std::unique_ptr<optimizer::Translation> translation;
  optimizer::Assignment assignment;
  std::vector<Stage> stages;
  std::size_t drifted = 0;  ///< How many of `removed` have drifted.
  HourlyPrice saving;
  std::size_t evictions = 0;
};

/// The best repacking that the options' packer finds, within `seconds` if given. It may remove no node.
Repacking find_repacking(const optimizer::PlanningContext& context, const Candidates& candidates,
                         const Options& options, std::optional<double> seconds);

/// The pods of a node that its removal evicts.
std::vector<PodId> evictable_pods(const Cluster& cluster, NodeId node);

// staging.cpp
/// Splits the removals into actions that respect the disruption budgets, and after each of which every pod has a node.
/// Returns the nodes that fit in no such action.
std::vector<NodeId> stage(const optimizer::PlanningContext& context, const Candidates& candidates,
                          Repacking& repacking);

// matching.cpp
/// The removed nodes that have the same offering as a new node, matched so as to share the most pods. The nodes that
/// share the most come first.
std::vector<NodeId> match_old_to_new(const Cluster& cluster, const Repacking& repacking);

}  // namespace sim::detail::disruption
