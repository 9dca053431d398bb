#pragma once

#include <optional>
#include <set>
#include <vector>

#include "sim/detail/cluster/ids.hpp"
#include "sim/model/node.hpp"
#include "sim/model/pod.hpp"

namespace sim::detail::checker {

struct NodeInfo;

/// A pod, and where it is.
struct PodInfo {
  const Pod* pod = nullptr;
  PodId id;  ///< None for the pod that a DaemonSet starts on a new node.
  NodeInfo* host = nullptr;
  bool waiting = false;                    ///< A plan must place it, or list it as pending.
  bool planned = false;                    ///< The plan that is being checked put it there.
  std::optional<std::size_t> replica_set;  ///< If it has an affinity term or a spread constraint.
};

/// A node, and the pods on it.
struct NodeInfo {
  Node node;
  /// The most allocatable that the node could have. It exceeds `node`'s if Karpenter's estimate is too high.
  Resources best_case;
  FlatMap<Symbol, std::int64_t> best_case_attach_limits;
  int round = 0;       ///< Zero unless the plan that is being checked buys it.
  bool joined = true;  ///< False while it is only a NodeClaim.
  bool starting = false;
  bool leaving = false;
  bool has_grace_period = false;
  std::set<Symbol> guessed_labels;  ///< Open labels that the plan gives no value for.
  std::vector<PodInfo*> pods;

  /// The node's value of a topology key, or null.
  [[nodiscard]] const Symbol* domain(Symbol key) const { return node.labels.find(key); }

  /// Sets the best case to exactly what `node` has.
  void reset_best_case() {
    best_case = node.allocatable;
    best_case_attach_limits = node.attach_limits;
    guessed_labels.clear();
  }
};

}  // namespace sim::detail::checker
