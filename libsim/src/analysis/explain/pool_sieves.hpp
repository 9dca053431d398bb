#pragma once

#include "sim/detail/karpenter/pool_domains.hpp"

#include "analysis/explain/pod_clauses.hpp"
#include "analysis/pool_funnel.hpp"

namespace sim::detail {

/// Pods with the same shape, and volumes in the same places, pass the same filters.
using Likeness = std::pair<ShapeId, std::vector<std::tuple<const StorageClass*, std::vector<Selector>, Labels>>>;
Likeness likeness_of(const Cluster& cluster, PodId pod);

/// What the pools could launch for a pod by its own hard rules, other pods and the limits aside.
struct Reach {
  std::vector<const Market*> markets;
  std::vector<const Market*> stocked;  ///< The `markets` that have capacity for the pod.
  std::vector<const NodePool*> pools;
  TypeSet types;
  bool only_exotic = true;
};

/// Traces how rules narrow the offerings of a finished run's pools.
class PoolSieves {
 public:
  explicit PoolSieves(const RunView& view);
  ~PoolSieves();

  /// Null for a pool that is not in service.
  karpenter::NodeClaimTemplate* node_template_of(Symbol pool);
  std::deque<karpenter::NodeClaimTemplate>& node_templates();
  const std::vector<karpenter::PoolDomains::Domain>& zone_domains();

  /// The offerings for one node that is to hold all these pods.
  Sieve for_pods(karpenter::NodeClaimTemplate& node_template, std::span<const PodId> pods);
  /// `for_pods`, and then the quota, limit or topology that stopped the finding's pool. The pool must be in service.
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
