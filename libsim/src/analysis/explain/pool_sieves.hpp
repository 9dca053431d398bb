#pragma once

#include "sim/detail/karpenter/pool_domains.hpp"

#include "analysis/explain/pod_clauses.hpp"
#include "analysis/pool_funnel.hpp"

namespace sim::detail {

/// Pods that are alike in this meet the same sieves.
using Likeness = std::pair<ShapeId, std::vector<std::tuple<const StorageClass*, std::vector<Selector>, Labels>>>;
Likeness likeness_of(const Cluster& cluster, PodId pod);

/// What the pools could launch for a pod by its own hard rules, other pods and the limits aside.
struct Reach {
  std::vector<const Market*> markets;
  std::vector<const Market*> stocked;  ///< Those among them with capacity for it.
  std::vector<const NodePool*> pools;
  TypeSet types;
  bool only_exotic = true;
};

/// Makes sieves of the offerings of a finished run's pools.
class PoolSieves {
 public:
  explicit PoolSieves(const RunView& view);
  ~PoolSieves();

  /// Null for a pool that is not in service.
  karpenter::NodeClaimTemplate* node_template_of(Symbol pool);
  std::deque<karpenter::NodeClaimTemplate>& node_templates();
  const std::vector<karpenter::PoolDomains::Domain>& zone_domains();

  /// For a node that is to hold all these pods.
  Sieve for_pods(karpenter::NodeClaimTemplate& node_template, std::span<const PodId> pods);
  /// With whatever else stopped the finding's pool, which must be in service.
  Sieve for_finding(PodId pod, const Finding& finding);
  const Reach& reach(PodId pod);

  /// The offerings whose labels agree with a selector.
  static BitSet agreeing(const karpenter::NodeClaimTemplate& node_template, const Selector& selector);

 private:
  const Sieve& of_pool(karpenter::NodeClaimTemplate& node_template);
  void add_labels(Sieve& sieve, const Clause& rule);
  void add_room(Sieve& sieve, std::span<const PodId> pods);
  void add_shortages(Sieve& sieve);
  void add_limits(Sieve& sieve);

  const RunView& view_;
  const Cluster& cluster_;
  std::unique_ptr<karpenter::ClusterState> cluster_state_;
  std::map<const NodePool*, Sieve> pools_;
  std::map<const TypeTable*, std::vector<BitSet>> in_stock_;  // for each unavailable pattern
  std::map<Likeness, Reach> reaches_;
};

}  // namespace sim::detail
