#pragma once

#include "control/optimizer/items.hpp"
#include "control/optimizer/simulated_cluster.hpp"

namespace sim::detail::optimizer {

/// Some pods and their possible nodes, as a packing problem whose items are gangs and whose bin types are bin options.
/// Pods are left out if no option takes them, or if their options depend on where other pods are placed.
struct Translation {
  Translation(const PlanningContext& context, std::span<const PodId> pods);

  /// The index of these bin options among the problem's type sets, adding them if they are new.
  std::size_t type_set(const BitSet& members);

  NodeFeatures features;
  BinOptions bin_options;
  Items items;
  packing::Problem problem;

 private:
  std::map<BitSet, std::size_t> type_sets_;
};

// separation.cpp
/// Of two sets of pods with zonal anti-affinity between them, only one can be planned at a time. Drops the other.
void defer_zonal_anti_affinity(BinOptions& bin_options, Items& items);
/// Host ports, and required anti-affinity among the items.
void add_separation(const PlanningContext& context, Translation& translation);

// spread.cpp
/// Removes the bin options that a gang's spread constraints rule out wherever the other gangs are placed.
void apply_existing_skew(SimulatedCluster& simulated, Items& items);
/// Adds the hard spread constraints that count the items themselves.
void add_spread(SimulatedCluster& simulated, Translation& translation);

// affinity.cpp
/// Removes the bin options that required anti-affinity with running pods forbids, in either direction.
void apply_running_anti_affinity(SimulatedCluster& simulated, Items& items);

/// Applies required pod affinity. Pods that must share a node become one gang, and pods that must share a larger domain
/// are marked.
void apply_affinity(SimulatedCluster& simulated, BinOptions& bin_options, Items& items);
/// Adds a zone quota for each of the gangs' `shared_domains`.
void add_shared_domains(Translation& translation);

// The rest is for a bound with a `BindingHistory`. There each gang is a single pod.

// spread_bound.cpp
/// Removes the bin options that lack the topology key of a hard spread constraint.
void require_spread_keys(BinOptions& bin_options, Items& items);
/// Adds the limits that hard spread constraints imply, in whichever order pods are bound and nodes join.
void bound_spread(const PlanningContext& context, Translation& translation);

// affinity_bound.cpp
/// Removes the bin options in whose domain no pod that a gang's required affinity selects can ever be, and marks the
/// gangs that are sure to share a domain.
void bound_affinity(const PlanningContext& context, BinOptions& bin_options, Items& items);

}  // namespace sim::detail::optimizer
