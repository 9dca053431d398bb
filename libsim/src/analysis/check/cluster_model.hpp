#pragma once

#include <list>
#include <unordered_set>

#include "sim/analysis/check.hpp"

#include "analysis/check/object_index.hpp"
#include "control/cluster_autoscaler/auto_scaling_groups.hpp"

namespace sim::detail::checker {

/// What the plan under check changes. It is responsible for nothing else, so the rules start from here.
struct Changes {
  std::vector<PodInfo*> arrivals;
  std::unordered_set<const PodInfo*> accounted;  ///< The pods that it places, or lists as pending.
  std::set<Labels> evicted;

  [[nodiscard]] std::vector<const NodeInfo*> nodes_of_arrivals() const;
  [[nodiscard]] std::vector<std::size_t> replica_sets_of_arrivals() const;
  [[nodiscard]] bool evicts_any(const std::optional<Selector>& selector) const;
};

/// What the workload controllers decided about the snapshot's pods, before any plan.
struct WorkloadFacts {
  std::map<PodId, Cause> refused;                 ///< Pods that the API server never creates.
  std::map<PodId, std::vector<PodId>> waits_for;  ///< Pods that are created only once those others run.
  std::vector<Pod> daemons;                       ///< One admitted pod for each DaemonSet.
};

/// The checker's own picture of the cluster. It takes from the engine's side only which pods exist and what instance
/// types are; every rule of placement is written out a second time in this folder.
struct ClusterModel {
  /// The snapshot must already have its node groups, and the pods that its workloads call for.
  ClusterModel(Snapshot given, WorkloadFacts facts, const Catalog& given_catalog, const Options& given_options);
  ClusterModel(const ClusterModel&) = delete;
  ClusterModel& operator=(const ClusterModel&) = delete;

  /// Both return null if there is no such name.
  [[nodiscard]] NodeInfo* find_node(const std::string& name) const { return entry_or_empty(node_by_name, name); }
  [[nodiscard]] PodInfo* find_pod(const std::string& name) const { return entry_or_empty(pod_by_name, name); }

  NodeInfo& add_node(NodeInfo host);
  /// Leaves the node's pods without a node.
  void remove_node(NodeInfo& host);
  PodInfo& add_pod(std::string name, const PodInfo& info);
  /// Makes what has changed the starting point of another plan.
  void settle();

  void reject(std::string rule, std::string pod, std::string node, std::string message) {
    report.violations.push_back({std::move(rule), std::move(pod), std::move(node), std::move(message)});
  }
  void reject(std::string rule, const NewNode& node, std::string message) {
    reject(std::move(rule), "", node.name, std::move(message));
  }
  void reject(std::string rule, const PodInfo& info, std::string message) {
    reject(std::move(rule), info.pod->full_name(), info.host->node.name.str(), std::move(message));
  }

  Snapshot snapshot;  ///< Its nodes and pods stay as they were before any plan.
  const Catalog& catalog;
  const Options& options;
  CheckReport report;
  WorkloadFacts workloads;

  ObservedCapacity observed_capacity;
  autoscaler::AutoScalingGroups groups;
  std::map<Symbol, TypeTable> pool_tables;
  std::map<Symbol, std::int64_t> reservations_used;
  bool knows_free_addresses = true;  ///< False after `settle`: what a removed node gives back is unknown.

  std::list<NodeInfo> nodes;
  std::map<std::string, NodeInfo*> node_by_name;
  std::deque<PodInfo> pods;
  std::map<std::string, PodInfo*> pod_by_name;
  ObjectIndex index;
  Changes changes;
};

/// Takes a pod off its node, if it has one, and puts it on `host`, unless that is null.
void move_to(PodInfo& info, NodeInfo* host);

}  // namespace sim::detail::checker
