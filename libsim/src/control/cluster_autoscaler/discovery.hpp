#pragma once

#include "sim/base/warnings.hpp"
#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail::autoscaler {

/// Which autoscalers run.
struct ActiveAutoscalers {
  bool karpenter = false;
  bool cluster_autoscaler = false;
};

/// Completes a snapshot's node groups: infers those that only nodes reveal, fills in zones and instance types, assigns
/// each node its group, and adds the nodes that a group should have but the snapshot lacks. A second call changes
/// nothing, unless nodes were removed in between.
ActiveAutoscalers discover_node_groups(Snapshot& snapshot, const Catalog& catalog, const Options& options,
                                       Warnings& warnings);

/// The name by which the autoscaler knows a group. For a managed group it is a prefix: the real name ends in an id.
std::string scaling_name(const NodeGroup& group);

}  // namespace sim::detail::autoscaler
