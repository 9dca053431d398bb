#pragma once

#include <map>
#include <vector>

#include "control/optimizer/items.hpp"

namespace sim::detail::optimizer {

/// The pods that must run before a pod is created.
using Precedence = std::map<PodId, std::vector<PodId>>;

/// A pod, and a place in some list of nodes.
using Placements = std::vector<std::pair<PodId, std::size_t>>;

/// Binds pods to the seats that a packing has for their groups, in an order in which kube-scheduler's filters pass
/// them.
struct PlanBinder {
  struct Queue {  ///< Both have the next in turn at the back.
    std::vector<PodId> pods;
    std::vector<std::size_t> free_seats;
  };

  PlanBinder(const Cluster& start, const Items& invited, const Precedence& order)
      : cluster(start), queues(invited.groups.size()), items_(&invited), precedence_(&order) {}

  /// Makes a group's seats take turns by zone, so that the next one nearly always keeps a spread.
  void alternate_zones(std::size_t group);
  /// Seats all that it can. The others stay in their queues.
  Placements run();

  Cluster cluster;
  std::vector<NodeId> nodes;
  std::vector<Queue> queues;  ///< Of each group.

 private:
  const Items* items_;
  const Precedence* precedence_;
};

}  // namespace sim::detail::optimizer
