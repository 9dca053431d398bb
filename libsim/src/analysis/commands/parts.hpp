#pragma once

#include "sim/model/consolidation.hpp"
#include "sim/model/edits.hpp"
#include "sim/model/explanation.hpp"

#include "engine/run_view.hpp"

namespace sim::detail {

class ScaleIn;
namespace disruption {
struct Candidate;
struct DisruptionBlocker;
}  // namespace disruption

// kept_nodes.cpp
/// Why Karpenter keeps a node. Its last decision must be the trial for that node.
std::string why_node_stays(const RunView& view, NodeId node, const disruption::Candidate& candidate,
                           const disruption::DisruptionBlocker& blocker);
/// For a cordoned node: a sentence on the budget that would hold up `kubectl drain`, after a space. Else nothing.
std::string why_drain_waits(const RunView& view, const std::string& node);
PricedNode priced_node(const RunView& view, NodeId node);

/// Fills in `result.kept` and `result.blockers` after a run.
void report_kept_nodes(const RunView& view, ScaleIn& scale_in, Consolidation& result);

// blockers.cpp. `view` is a finished scale-in of `snapshot`.
/// Finds what each blocker costs, by a run without it.
void measure_blockers(const Snapshot& snapshot, const RunView& view, const Bill& bill, std::vector<Blocker>& blockers);
/// Searches for the facts without which nodes would go: `only`, or if that is empty, the dearest that should.
void add_counterfactuals(const Snapshot& snapshot, const RunView& view, Consolidation& result,
                         const std::string& only = "");

// consolidate.cpp
/// What scale-in does to a node of the snapshot, and why.
Answer why_node_stays(const Snapshot& snapshot, const Catalog& catalog, Options options, const std::string& node);

// predict.cpp
/// Runs the controllers until they settle. The pointer owns the run, which the catalog and the options must outlive.
std::shared_ptr<const RunView> simulate(Snapshot snapshot, const Catalog& catalog, const Options& options,
                                        std::vector<Fault> faults = {});

// node_loss.cpp
/// Deletes nodes, with their NodeClaims and those claims that `is_lost_claim` picks. Returns the names of the nodes.
std::set<Symbol> delete_nodes(Snapshot& snapshot, const std::function<bool(const Node&)>& is_lost,
                              const std::function<bool(const NodeClaim&)>& is_lost_claim);

/// Takes the pods off `nodes`. Returns the pods that nothing creates again.
std::vector<Pod> displace_from(Snapshot& snapshot, const std::set<Symbol>& nodes);

/// A group must outlive its nodes, though it may be known only from them. So this comes before a fault.
Snapshot with_groups_known(Snapshot snapshot, const Catalog& catalog, const Options& options);
/// The cluster once the nodes that a fault takes have been deleted.
Snapshot after_fault(const OfferingPattern& fault, Snapshot snapshot, FaultOutcome& outcome);

// what_if.cpp
/// Deletes the nodes that an autoscaler manages. Their pods wait, even those that have no controller.
Snapshot delete_autoscaled_nodes(Snapshot snapshot, const Catalog& catalog, const Options& options,
                                 const std::vector<NodeGroup>& retired = {});

/// Also runs the CronJobs of `start`, and wakes the workloads that its scalers hold at zero.
Snapshot with_all_nodes_replaced(const Snapshot& settled, const Snapshot& start, const Catalog& catalog,
                                 const Options& options);

// equivalent_pools.cpp
/// The node groups that a move to Karpenter deletes: those that Cluster Autoscaler would scale and that have nodes,
/// unless Karpenter itself runs there. There are none once Karpenter has nodes of its own.
std::vector<NodeGroup> groups_to_retire(Snapshot snapshot, const Catalog& catalog, Options options);
/// Gives a snapshot a NodePool and a class for each set of node groups that differ only in zones, types and how they
/// buy. A pool has their zones, capacity types and families, in any size, and may add as many cores as they could.
/// It also gets the cores of the nodes of `retired`. Returns what it added.
Edits add_equivalent_pools(Snapshot& snapshot, const Catalog& catalog, Options options,
                           const std::vector<NodeGroup>& retired = {});

}  // namespace sim::detail
