#pragma once

#include <span>

#include "sim/control/karpenter/drafts.hpp"

#include "control/disruption/ledger.hpp"

namespace sim::detail::disruption {

/// Karpenter's price rules for the one node that is to replace some others.
class Replacement {
 public:
  Replacement(karpenter::Draft& draft, karpenter::RequirementSets& sets);

  /// Leaves the draft only the types that surely cost less than the nodes, or says why it may not replace them.
  std::optional<Hold> undercut(std::span<const NodeId> nodes, const Ledger& ledger, const Cluster& cluster);
  /// What Karpenter takes it to cost.
  [[nodiscard]] HourlyPrice estimate() const;

 private:
  [[nodiscard]] std::vector<Offer> offers(karpenter::SetId requirements) const;
  [[nodiscard]] std::vector<std::uint32_t> by_price() const;
  void keep_below(HourlyPrice ceiling);
  void require_spot();
  [[nodiscard]] std::optional<Hold> verdict() const;
  std::optional<Hold> keep_cheapest_spot_types();

  karpenter::Draft& draft_;
  karpenter::RequirementSets& sets_;
  const TypeTable& table_;
  karpenter::SetId first_requirements_;
};

}  // namespace sim::detail::disruption
