#pragma once

#include "sim/engine/engine.hpp"

#include "control/autoscaler/loop.hpp"

// Why Cluster Autoscaler keeps a node.

namespace sim::detail {

/// Without the node's name and price.
KeptNode describe_verdict(const Engine& engine, NodeId node, const autoscaler::Verdict& verdict);

/// Takes away one of its blockers. A PodDisruptionBudget is left to the caller.
void lift_for_groups(const Blocker& blocker, Snapshot& snapshot);

}  // namespace sim::detail
