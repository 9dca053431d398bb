#pragma once

#include <string>
#include <vector>

#include "sim/model/consolidation.hpp"

#include "engine/run_view.hpp"

namespace sim::detail {

class ScaleIn;

/// The object whose settings keep a node.
struct ObjectRef {
  enum class Kind : std::uint8_t { None, Node, NodePool, NodeGroup, DisruptionBudget, Workload, SpotToSpotGate };

  Kind kind = Kind::None;
  std::string key;  ///< `name`, or `namespace/name` for a kind that has a namespace.

  auto operator<=>(const ObjectRef&) const = default;
};

PricedNode priced_node(const RunView& view, const ScaleIn& scale_in, NodeId node);

/// Fills in `result.kept` and `result.blockers` after a run. Returns the object of each blocker, in their order.
std::vector<ObjectRef> report_kept_nodes(const RunView& view, ScaleIn& scale_in, Consolidation& result);

/// Edits `object` in the snapshot so that it no longer keeps nodes for `reason`.
void remove_blocker(KeepReason reason, const ObjectRef& object, Snapshot& snapshot);

}  // namespace sim::detail
