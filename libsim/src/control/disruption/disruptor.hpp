#pragma once

#include <limits>
#include <memory>
#include <set>

#include "sim/detail/karpenter/provisioner.hpp"

#include "control/disruption/candidates.hpp"

namespace sim::detail::disruption {

/// The outcome of trying to do without some nodes.
struct Command {
  ActionKind kind = ActionKind::Empty;
  std::vector<NodeId> nodes;
  std::optional<DisruptionBlocker> blocker;  ///< Nothing if they may go.
  std::vector<karpenter::PlannedNodeClaim> new_node_claims;
  std::vector<std::pair<PodId, NodeId>> nominations;
};

/// The nodes that were tried in vain, each set with the versions that its nodes had.
using Failures = std::set<std::vector<std::pair<NodeId, std::uint64_t>>>;

/// Up to this size every candidate is tried at every turn, as in Karpenter. Beyond it, one that has failed waits until
/// its pods change or nothing else is left to do.
inline constexpr std::size_t most_nodes_retried = 100;

/// In the words of a NodePool's budgets.
std::string_view reason_of(ActionKind kind);

struct Effort {
  std::size_t most_trials = std::numeric_limits<std::size_t>::max();
  bool samples = false;  ///< A trial is taken to fail if it does for the largest sixth of its pods.
};

/// One turn of Karpenter's disruption loop. The cluster must not change while it lives.
class Disruptor {
 public:
  Disruptor(karpenter::ClusterState& cluster_state, Candidates& candidates, TieBreaker& tie_breaker,
            std::vector<PodId> pending, Duration now);

  /// Trials that are among the failures are passed over, and those that fail are added.
  std::optional<Command> decide(Failures& failures, const Effort& effort = {});
  /// The same action as things are now, if it still stands.
  std::optional<Command> confirm(const Command& earlier);
  [[nodiscard]] std::size_t trials() const { return trials_; }
  /// Why a node stays.
  DisruptionBlocker examine(NodeId node);
  /// The provisioner's part in the latest trial.
  std::unique_ptr<karpenter::Provisioner> take_simulation() { return std::move(simulation_); }

 private:
  using Budgets = std::map<const NodePool*, std::int64_t>;

  [[nodiscard]] bool is_candidate(NodeId node, ActionKind kind) const;
  [[nodiscard]] std::vector<NodeId> eligible_nodes(ActionKind kind) const;
  [[nodiscard]] std::vector<NodeId> within(std::vector<NodeId> nodes, Budgets left) const;
  [[nodiscard]] std::vector<NodeId> by_turns(const std::vector<NodeId>& nodes) const;
  std::optional<Command> first_alone(ActionKind kind, const std::vector<NodeId>& nodes, Failures& failures);
  std::optional<Command> most_together(const std::vector<NodeId>& nodes, Failures& failures);
  std::optional<Command> try_afresh(ActionKind kind, std::span<const NodeId> nodes, Failures& failures);
  [[nodiscard]] bool is_plainly_too_much(std::span<const NodeId> nodes) const;
  bool fails_at_first(ActionKind kind, std::span<const NodeId> nodes);
  /// With `sample`, for those of the nodes' pods alone.
  Command attempt(ActionKind kind, std::span<const NodeId> nodes, std::span<const PodId> sample = {});
  void simulate(Command& command, std::span<const PodId> sample);
  [[nodiscard]] bool is_worthwhile(std::span<const NodeId> nodes, HourlyPrice replacement) const;

  karpenter::ClusterState& cluster_state_;
  const Cluster& cluster_;
  Candidates& candidates_;
  TieBreaker& tie_breaker_;
  std::vector<PodId> pending_;
  Duration now_;
  Resources room_;  // on all nodes and the largest new one together
  std::size_t trials_ = 0;
  Effort effort_;
  std::vector<NodeId> leaving_;
  IdVector<NodeId, std::uint8_t> resting_;
  struct Totals {
    double price = 0;
    double disruption_cost = 0;
  };
  std::map<const NodePool*, Totals> totals_;  // of the Balanced pools
  std::unique_ptr<karpenter::Provisioner> simulation_;
};

}  // namespace sim::detail::disruption
