#pragma once

#include <span>
#include <vector>

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// Pending pods with one cause.
struct Group {
  PendingReason reason = PendingReason::NoCapacity;
  std::vector<PodId> pods;
  std::vector<PodId> leads;  ///< Those that were refused themselves, and do not only wait their turn.
  std::vector<PodId> peers;  ///< The leads for which `conflict` holds word for word. The first is the sample.
  Diagnosis diagnosis;       ///< The sample's, like the next two.
  std::vector<Clause> conflict;
  std::optional<Sieve> sieve;

  [[nodiscard]] PodId sample() const { return peers.front(); }
  [[nodiscard]] bool involves(Origin origin) const { return std::ranges::count(conflict, origin, &Clause::origin) > 0; }
};

/// The largest first.
std::vector<Group> find_groups(Run& run, std::span<const PodId> pending);

}  // namespace sim::detail
