#pragma once

#include "analysis/explain/sieve.hpp"

namespace sim::detail {

/// The nodes that have joined, and kube-scheduler's filters for a pod without a node or a `claim_problem`.
Sieve sieve_nodes(Domains& domains, PodId pod);

}  // namespace sim::detail
