#pragma once

#include <set>

#include "sim/model/edits.hpp"

#include "engine/run_view.hpp"

// Whether a change is safe to suggest, and what else it does. Fixes and advice pass the same test.

namespace sim::detail::fixes {

/// What no suggested change may make worse, read from a finished run.
struct Standing {
  explicit Standing(const RunView& view);

  /// The kinds of node that not every pod can use.
  struct Traits {
    bool amd64 = false;
    bool arm64 = false;
    bool spot = false;
  };

  std::map<std::string, std::size_t> pending;  ///< By workload.
  std::map<std::string, Traits> workloads;     ///< Of the nodes that the run placed each workload's pods on.
  std::map<std::string, Traits> pools;         ///< Of the nodes that each pool can launch. A pool with none is absent.
  std::set<std::string> strays_on_windows;     ///< Workloads with a pod on Windows that does not ask for it.
  std::size_t lost_pods = 0;                   ///< Evicted, and without a controller.
  std::size_t preempted_pods = 0;
  std::size_t karpenter_on_own_nodes = 0;
  std::size_t idle_accelerators = 0;  ///< New nodes whose accelerators no pod asks for.
  bool loops = false;
};

/// Whether a run after a change strands a pod, empties a pool, never settles, buys accelerators that no pod uses, puts
/// a pod on Windows unasked, or puts Karpenter on a node that it may remove.
bool is_harmful(const Standing& before, const Standing& after);

/// The objects that differ between two snapshots, of which the second is an edited copy of the first.
Edits edits_between(const Snapshot& before, const Snapshot& after);
/// The running nodes that Karpenter would replace after these edits.
std::set<Symbol> drifted_nodes(const Snapshot& snapshot, const Edits& edits);
/// The snapshot once those nodes have been drained, to see whether their pods find others.
Snapshot after_drift(Snapshot edited, const std::set<Symbol>& drifted);

/// Says where pools or pods get another architecture or spot. `usual` is what the pods could get before in any case.
std::vector<std::string> new_kinds_of_node(const Standing& before, const Standing& after, Standing::Traits usual);

/// Whether a node has GPUs or other accelerators, and none of its pods asks for one.
bool has_idle_accelerators(const Cluster& cluster, NodeId node);

}  // namespace sim::detail::fixes
