#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/snapshot.hpp"

namespace sim {

struct HeadroomOptions {
  std::vector<Scale> workloads;  ///< Those that grow; by default all. Their amounts are not read.
  std::optional<double> up_to;   ///< By default 100, or less in a large cluster.
};

/// How far the replicas of a cluster's workloads can grow.
struct Headroom {
  struct Ceiling {
    double multiple = 0;  ///< The largest at which it stops no pod, if the ceilings before it are lifted.
    Cause cause;
    std::string object;  ///< Such as `NodePool default`. A workload, if nothing else is to blame.
    std::vector<std::string> workloads;
  };

  struct Limit {
    std::string lost_zone;  ///< Empty if none is.
    /// The largest that leaves no pod Pending. If there is no ceiling, it is the largest that was tried.
    double multiple = 0;
    std::vector<Ceiling> ceilings;       ///< The nearest first.
    bool is_cut = false;                 ///< The search ended with these ceilings, and there may be more.
    std::vector<std::string> lost_pods;  ///< With all zones: those without a controller that `multiple` preempts.
  };

  Limit whole;
  std::vector<Limit> without_zones;
  double tried_up_to = 0;
  std::vector<std::string> unchecked_ceilings;  ///< As in a `Plan`.
  std::size_t pods_pending_in_any_case = 0;     ///< Of the workloads that do not grow.

  PriceSource price_source;
  std::vector<std::string> warnings;
  std::vector<Omission> not_checked;
  Scope simulated;
  Plan::Timing timing;
};

/// Predicts at one multiple after another. It throws like `predict`.
Headroom headroom(const Snapshot& snapshot, const Catalog& catalog, const Options& given = {},
                  const HeadroomOptions& headroom_options = {});

}  // namespace sim
