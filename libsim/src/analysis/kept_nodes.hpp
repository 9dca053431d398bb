#pragma once

#include "engine/scale_in.hpp"

namespace sim::detail {

PricedNode priced_node(const RunView& view, const ScaleIn& scale_in, NodeId node);

/// Words the hold on each node that a finished run has left.
std::vector<KeptNode> explain_kept_nodes(const RunView& view, ScaleIn& scale_in);

/// Takes out of a snapshot what a blocker names.
void lift(const Blocker& blocker, Snapshot& snapshot);

/// Groups the nodes that a setting keeps, by that setting. The one with the dearest nodes comes first.
std::vector<Blocker> find_blockers(const std::vector<KeptNode>& kept);

}  // namespace sim::detail
