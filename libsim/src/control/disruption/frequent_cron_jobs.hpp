#pragma once

#include <utility>
#include <vector>

#include "control/disruption/candidates.hpp"

namespace sim::detail::disruption {

/// The CronJobs that run more often than some pool's `consolidateAfter`, for a run that starts no Jobs. Each of their
/// pods starts that wait again on the node where it lands.
class FrequentCronJobs {
 public:
  explicit FrequentCronJobs(const Cluster& cluster);

  /// Holds each node that is the only one to take the pods of such a CronJob. Where several would, chance decides.
  void restart_waits(Candidates& candidates, Duration now) const;

 private:
  const Cluster& cluster_;
  std::vector<std::pair<const CronJob*, Duration>> longest_pauses_;
};

}  // namespace sim::detail::disruption
