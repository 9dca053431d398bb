#pragma once

#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {

/// The pods that must run before a pod is created.
using Precedence = std::map<PodId, std::vector<PodId>>;

/// Each pod with an index into a list of nodes.
using Placements = std::vector<std::pair<PodId, std::size_t>>;

/// Binds pods to the slots that a packing has for their groups, in an order that passes kube-scheduler's filters.
struct PlanBinder {
  struct Queue {  ///< Both vectors are consumed from the back.
    std::vector<PodId> pods;
    std::vector<std::size_t> free_slots;
  };

  PlanBinder(const Cluster& start, const Items& items, const Precedence& order)
      : cluster(start), queues(items.groups.size()), items_(&items), precedence_(&order) {}

  /// Orders a group's slots round-robin by zone, so that the next slot nearly always satisfies a spread constraint.
  void alternate_zones(std::size_t group);
  /// Binds every pod that it can. The rest stay in their queues.
  Placements run();

  Cluster cluster;
  std::vector<NodeId> nodes;
  std::vector<Queue> queues;  ///< One for each group.

 private:
  const Items* items_;
  const Precedence* precedence_;
};

/// A packing, translated back into nodes and pods.
struct Assignment {
  std::vector<std::size_t> bin_options;  ///< One for each node that gets a pod.
  /// Each pod with an index into `bin_options`, in an order in which all pass kube-scheduler's filters.
  Placements placements;
};

/// Verifies the bins on a copy of the cluster, since some of the problem's rules only approximate the real ones. A
/// refused pod is left out, and its node is downsized or not launched.
Assignment assign(const PlanningContext& context, const Translation& translation, std::vector<packing::Bin> bins,
                  const Precedence& precedence);

/// The node that launching a bin option produces.
Node node_for(const PlanningContext& context, const BinOptions& bin_options, std::size_t option, Symbol name);

}  // namespace sim::detail::optimizer
