#pragma once

#include <set>

#include "sim/base/warnings.hpp"
#include "sim/detail/cluster/limits.hpp"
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
                                       Warnings& warnings, std::int64_t most_nodes = max_nodes);

/// Like `discover_node_groups`, and adds a group of a fixed size for the nodes that name one in their labels and are
/// left without. No autoscaler grows such a group, but EC2 Auto Scaling replaces its instances.
void discover_all_groups(Snapshot& snapshot, const Catalog& catalog, const Options& options, Warnings& warnings);

/// Fills in one group's zones, instance types and max-pods, as discovery does.
void complete_group(Snapshot& snapshot, NodeGroup& group, const Catalog& catalog, Warnings& warnings);

/// The names of the nodes of the group of that name, which need be known only from their labels.
std::set<Symbol> nodes_of_group(const Snapshot& snapshot, std::string_view name);
/// Takes a group out of a snapshot and of Cluster Autoscaler's status, and leaves its nodes.
void forget_group(Snapshot& snapshot, std::string_view name);

}  // namespace sim::detail::autoscaler
