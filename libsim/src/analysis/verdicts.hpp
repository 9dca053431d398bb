#pragma once

#include "control/cluster_autoscaler/loop.hpp"
#include "engine/run_view.hpp"

// Why Cluster Autoscaler keeps a node.

namespace sim::detail {

/// Without the node's name and price.
KeptNode describe_verdict(const RunView& view, NodeId node, const autoscaler::Verdict& verdict);

/// Takes away one of its blockers. A PodDisruptionBudget is left to the caller.
void lift_for_groups(const Blocker& blocker, Snapshot& snapshot);

}  // namespace sim::detail
