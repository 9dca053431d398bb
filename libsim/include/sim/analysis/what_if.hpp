#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/snapshot.hpp"

// Changes to a question's inputs, which any analysis can then be given.
namespace sim {

/// The cluster without the nodes that an autoscaler manages, and with their pods waiting, even those that have no
/// controller. Node groups start again from their minimum size. If the options ask for Karpenter alone, and it has no
/// node yet, it takes over from the groups that Cluster Autoscaler would scale.
Snapshot without_autoscaled_nodes(Snapshot snapshot, const Catalog& catalog, const Options& options = {});

/// The last discount that matches an offering counts. Throws `InputError` for one that matches none.
Catalog discounted(Catalog catalog, const std::vector<Discount>& discounts);

}  // namespace sim
