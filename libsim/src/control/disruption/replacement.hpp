#pragma once

#include <span>

#include "sim/detail/karpenter/planned_node_claims.hpp"

#include "control/disruption/candidates.hpp"

namespace sim::detail::disruption {

/// Karpenter's price rules for the one node that is to replace some others.
class Replacement {
 public:
  Replacement(karpenter::PlannedNodeClaim& node_claim, karpenter::RequirementSets& sets);

  /// Leaves the draft only the types that surely cost less than the nodes, or says why it may not replace them.
  std::optional<DisruptionBlocker> undercut(std::span<const NodeId> nodes, const Candidates& candidates,
                                            const Cluster& cluster);
  /// What Karpenter takes it to cost.
  [[nodiscard]] HourlyPrice estimate() const;

 private:
  [[nodiscard]] std::vector<Offer> offers(karpenter::SetId requirements) const;
  [[nodiscard]] std::vector<std::uint32_t> by_price() const;
  void keep_below(HourlyPrice ceiling);
  void require_spot();
  [[nodiscard]] std::optional<DisruptionBlocker> verdict() const;
  std::optional<DisruptionBlocker> keep_cheapest_spot_types();

  karpenter::PlannedNodeClaim& node_claim_;
  karpenter::RequirementSets& sets_;
  const TypeTable& table_;
  karpenter::SetId first_requirements_;
};

}  // namespace sim::detail::disruption
