#pragma once

#include <map>
#include <vector>

#include "control/optimizer/parties.hpp"

namespace sim::detail::optimizer {

/// The pods that must run before a pod is created.
using Precedence = std::map<PodId, std::vector<PodId>>;

/// A pod, and a place in some list of nodes.
using Seats = std::vector<std::pair<PodId, std::size_t>>;

/// Binds pods to the seats that a packing has for their groups, in an order in which kube-scheduler's filters pass
/// them.
struct Usher {
  struct Queue {  ///< Both have the next in turn at the back.
    std::vector<PodId> pods;
    std::vector<std::size_t> free_seats;
  };

  Usher(const Cluster& start, const Guests& invited, const Precedence& order)
      : cluster(start), queues(invited.groups.size()), guests_(&invited), precedence_(&order) {}

  /// Makes a group's seats take turns by zone, so that the next one nearly always keeps a spread.
  void alternate_zones(std::size_t group);
  /// Seats all that it can. The others stay in their queues.
  Seats run();

  Cluster cluster;
  std::vector<NodeId> nodes;
  std::vector<Queue> queues;  ///< Of each group.

 private:
  const Guests* guests_;
  const Precedence* precedence_;
};

}  // namespace sim::detail::optimizer
