#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/control/karpenter/type_knowledge.hpp"
#include "sim/control/scheduler/preemption.hpp"
#include "sim/model/consolidation.hpp"

namespace sim::detail::disruption {

/// Why a node stays, as data.
struct Hold {
  KeepReason reason = KeepReason::NotYetConsidered;
  PodId pod;
  const DisruptionBudget* budget = nullptr;
  std::size_t count = 0;  ///< Of the budgets that cover the pod, or of the cheaper types.
};

/// What the disruption loop knows of one node. Times count from the snapshot's.
struct Tenure {
  const NodePool* pool = nullptr;  ///< Null unless Karpenter manages it.
  const InstanceType* type = nullptr;
  std::optional<HourlyPrice> price;
  bool has_grace_period = false;  ///< So drift overrides its pods' blockers.
  Duration consolidatable_at{};
  Duration rests_until{};  ///< Until then no trial moves pods to it.
  std::optional<std::string> drift;
  Time drifted_at;
  std::optional<Hold> frozen;  ///< The run has given up on it.

  // From its pods.
  std::uint64_t version = 0;
  double disruption_cost = 1;
  std::size_t movable_pods = 0;
  std::optional<Hold> blocked;

  [[nodiscard]] bool is_empty() const { return disruption_cost <= 1; }
  /// In the words of a NodePool's budgets.
  [[nodiscard]] std::string_view reason_to_go() const {
    if (drift) return "Drifted";
    return is_empty() ? "Empty" : "Underutilized";
  }
  [[nodiscard]] HourlyPrice cost() const { return price.value_or(HourlyPrice{}); }
};

/// The tenures of all nodes, and which pods may be evicted. Budgets and annotations are judged at the snapshot's time.
class Ledger {
 public:
  Ledger(const Cluster& cluster, const Catalog& catalog, karpenter::TypeKnowledge& knowledge);

  /// Takes in the nodes that are new, and those whose pods have changed. That restarts their `consolidateAfter`.
  void catch_up(Duration now);

  Tenure& operator[](NodeId node) { return tenures_[node]; }
  const Tenure& operator[](NodeId node) const { return tenures_[node]; }

  /// The pods of a node that Karpenter expects to need another.
  void list_moving_pods(NodeId node, std::vector<PodId>& pods);
  /// What rules a node out before any trial, for drift or for consolidation.
  [[nodiscard]] std::optional<Hold> standing_hold(NodeId node, bool for_drift) const;
  /// How many more nodes of each pool may be disrupted for one of Karpenter's reasons, once some are gone.
  [[nodiscard]] std::map<const NodePool*, std::int64_t> budgets(std::string_view reason,
                                                                std::span<const NodeId> gone = {}) const;

 private:
  struct Guard {
    std::optional<Hold> hold;
    bool never_yields = false;
  };

  Tenure open(NodeId node, Duration now);
  void read_claim(const NodeClaim& claim, Tenure& tenure) const;
  void summarise(NodeId node);
  const Guard& guard_of(PodId id);

  const Cluster& cluster_;
  const Snapshot& snapshot_;
  const Catalog& catalog_;
  karpenter::TypeKnowledge& knowledge_;
  scheduler::EvictionAllowance allowance_;
  std::map<Symbol, std::vector<std::size_t>> budgets_by_namespace_;
  std::map<const NodePool*, std::vector<const NodeBudget*>> active_budgets_;
  std::size_t snapshot_nodes_;
  IdVector<NodeId, Tenure> tenures_;
  IdVector<PodId, std::optional<Guard>> guards_;
};

}  // namespace sim::detail::disruption
