#pragma once

#include <vector>

#include "analysis/explain/sieve.hpp"

// A pod's rules as clauses, the same for offerings and for nodes.

namespace sim::detail {

/// One for each key of its `nodeSelector` and of its only node affinity term, or one for all terms together.
std::vector<Clause> selector_clauses(const Cluster& cluster, PodId pod);
/// One for each claim whose volume is, or will be, within reach of only some nodes.
std::vector<Clause> volume_clauses(const Cluster& cluster, PodId pod);

Clause workload_clause(Origin origin, PodId pod, Symbol key, std::string predicate, std::string field);
Clause request_clause(PodId pod, Symbol resource, std::int64_t amount, std::string_view remark);
/// `detail` completes "is spread over the key, and".
Clause topology_clause(Origin origin, PodId pod, Symbol key, std::string_view detail);

/// What is wrong with the pod's claims, wherever it would go.
std::vector<Clause> claim_conflict(const Cluster& cluster, PodId pod, PendingReason reason);

}  // namespace sim::detail
