#pragma once

#include <map>
#include <vector>

#include "sim/detail/cluster/ids.hpp"
#include "sim/detail/workloads/quotas.hpp"

namespace sim::detail::workloads {

/// Whether the workloads get the pods that they should have at once, or are left to controllers that take their time.
enum class Replicas : std::uint8_t { Reconcile, Leave };

/// What reconciling a snapshot's workloads finds out, beside the pods that it adds to the snapshot.
struct Population {
  std::map<PodId, Cause> refused;                 ///< Pods that the API server never creates.
  std::map<PodId, std::vector<PodId>> waits_for;  ///< Pods that are created only once those others run.
  std::map<PodId, PodId> replaces;  ///< Pods of a rolling update, each with the old pod that goes once it runs.
  std::vector<Pod> daemons;         ///< One admitted pod for each DaemonSet.
  Quotas quotas;                    ///< With every pod booked, except those that DaemonSets are yet to make.
};

}  // namespace sim::detail::workloads
