#pragma once

#include <span>

#include "sim/detail/karpenter/planned_node_claims.hpp"

#include "control/disruption/candidates.hpp"

namespace sim::detail::disruption {

/// Karpenter's price rules for the one node that is to replace some others.
class Replacement {
 public:
  Replacement(karpenter::PlannedNodeClaim& node_claim, karpenter::RequirementSets& sets);

  /// Keeps only the instance types whose worst-case price is below that of `nodes`, or says why no replacement will do.
  std::optional<DisruptionBlocker> filter_by_price(std::span<const NodeId> nodes, const Candidates& candidates,
                                                   const Cluster& cluster);
  /// The price that Karpenter expects for the replacement.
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
