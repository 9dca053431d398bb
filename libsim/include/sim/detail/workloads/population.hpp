#pragma once

#include <map>
#include <vector>

#include "sim/detail/cluster/ids.hpp"
#include "sim/detail/workloads/quotas.hpp"

namespace sim::detail::workloads {

/// What reconciling a snapshot's workloads finds out, beside the pods that it adds to the snapshot.
struct Population {
  std::map<PodId, Cause> refused;                 ///< Pods that the API server never creates.
  std::map<PodId, std::vector<PodId>> waits_for;  ///< Pods that are created only once those others run.
  std::vector<Pod> daemons;                       ///< One admitted pod for each DaemonSet.
  Quotas quotas;  ///< With every pod booked, except those that DaemonSets are yet to make.
};

}  // namespace sim::detail::workloads
