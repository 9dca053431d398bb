#pragma once

#include <functional>
#include <set>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// Deletes nodes, with their NodeClaims and those claims that `is_lost_claim` picks. Returns the names of the nodes.
std::set<Symbol> delete_nodes(Snapshot& snapshot, const std::function<bool(const Node&)>& is_lost,
                              const std::function<bool(const NodeClaim&)>& is_lost_claim);

/// Takes the pods off `nodes`. Returns the pods that nothing creates again.
std::vector<Pod> displace_from(Snapshot& snapshot, const std::set<Symbol>& nodes);

}  // namespace sim::detail
