#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/replay.hpp"
#include "sim/model/snapshot.hpp"

namespace sim {
namespace detail {
struct Edits;
}

/// One way to run the workload.
struct Variant {
  std::string name;
  Snapshot snapshot;
  Options options;
};

struct Comparison {
  struct Entry {
    std::string name;
    Plan plan;
  };

  std::vector<Entry> entries;
  /// The NodePools that stood in for node groups, if any did. `derived_manifests` writes them out.
  std::shared_ptr<const detail::Edits> derived;
  PriceSource price_source;
  std::vector<Omission> not_checked;  ///< Of any variant.
  Scope simulated;                    ///< Of the first variant.
  std::vector<std::string> warnings;
  Plan::Timing timing;
};

/// Cluster Autoscaler and Karpenter for a cluster with node groups, and otherwise the autoscaler and the packer `best`.
std::vector<Variant> usual_variants(const Snapshot& snapshot, const Catalog& catalog, const Options& options = {});

/// Predicts each variant. One that calls for Karpenter or a packer, and has node groups but no NodePool, gets pools
/// that are equivalent to its groups. It throws like `predict`.
Comparison compare(std::vector<Variant> variants, const Catalog& catalog);

/// One way to replay a scenario. Scenarios may be in different regions, so each has its catalog.
struct ReplayVariant {
  std::string name;
  Scenario scenario;
  Options options;
  Catalog catalog;
};

struct ReplayComparison {
  struct Entry {
    std::string name;
    Replay replay;  ///< With its ranges, and without its timeline.
  };

  std::vector<Entry> entries;
  std::shared_ptr<const detail::Edits> derived;  ///< As in a `Comparison`.
  PriceSource price_source;
  std::vector<Omission> not_checked;  ///< Of any variant.
  Scope simulated;                    ///< Of the first variant.
  std::vector<std::string> warnings;
  Plan::Timing timing;
};

/// Replays each variant, with equivalent pools as `compare` gives them. Under Karpenter alone, the running groups that
/// Cluster Autoscaler would scale are deleted at the start, so their pods move. It throws like `replay`.
ReplayComparison compare_replays(std::vector<ReplayVariant> variants, unsigned threads = 0);

}  // namespace sim
