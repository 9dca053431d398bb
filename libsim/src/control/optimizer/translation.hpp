#pragma once

#include <map>
#include <span>

#include "control/optimizer/items.hpp"
#include "control/optimizer/mock_up.hpp"

namespace sim::detail::optimizer {

/// Some pods and the places for them, as a packing problem. Its items are the parties, and its bin types the sites.
/// Pods are left out if no site takes them, or if where they may go depends on where others are put.
struct Translation {
  Translation(const PlanningContext& context, std::span<const PodId> pods);

  /// The place of these sites among the problem's type sets.
  std::size_t type_set(const BitSet& members);

  Needs needs;
  BinOptions bin_options;
  Items items;
  packing::Problem problem;

 private:
  std::map<BitSet, std::size_t> type_sets_;
};

// separation.cpp
/// Of pods that repel each other from whole zones, only one side can be planned at a time. Drops the other.
void defer_zonal_foes(Items& items);
/// Host ports, and required anti-affinity among the items.
void add_separation(const PlanningContext& context, Translation& translation);

// spread.cpp
/// Keeps each party from the sites where its spread constraints rule it out, whatever the other parties do.
void heed_standing_skew(MockUp& mock_up, Items& items);
/// The hard spread constraints of the items that they count.
void add_spread(MockUp& mock_up, Translation& translation);

}  // namespace sim::detail::optimizer
