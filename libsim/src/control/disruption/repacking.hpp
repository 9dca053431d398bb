#pragma once

#include <memory>

#include "sim/model/options.hpp"

#include "control/disruption/candidates.hpp"
#include "control/optimizer/assignment.hpp"

namespace sim::detail::disruption {

/// Some nodes to remove, and where their pods go. The pods of other nodes stay, so a node that takes pods only ever
/// fills, and no move has to wait for another to make room.
struct Repacking {
  /// The nodes that go in one action, and the seats of their pods.
  struct Stage {
    std::vector<NodeId> nodes;
    optimizer::Placements placements;
  };

  std::vector<NodeId> removed;
  std::unique_ptr<optimizer::Translation> translation;
  optimizer::Assignment assignment;
  std::vector<Stage> stages;
  std::size_t drifted = 0;  ///< Among those removed.
  HourlyPrice saving;
  std::size_t evictions = 0;
};

/// The best that the options' packer finds in `seconds`, if they are given. It may be to do nothing.
Repacking find_repacking(const optimizer::PlanningContext& context, const Candidates& candidates,
                         const Options& options, std::optional<double> seconds);

/// The pods of a node that its removal evicts.
std::vector<PodId> tenants_of(const Cluster& cluster, NodeId node);

// staging.cpp
/// Cuts the removals into actions that keep the budgets, and after each of which every pod has a node. Returns the
/// nodes for which it finds no such turn.
std::vector<NodeId> stage(const optimizer::PlanningContext& context, const Candidates& candidates,
                          Repacking& repacking);

// matching.cpp
/// The removed nodes that are just like one that is bought, paired off so that they have the most pods in common. Those
/// with most come first.
std::vector<NodeId> match_old_to_new(const Cluster& cluster, const Repacking& repacking);

}  // namespace sim::detail::disruption
