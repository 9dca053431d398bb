#pragma once

#include <deque>
#include <list>
#include <unordered_set>

#include "sim/analysis/check.hpp"
#include "sim/base/text.hpp"

#include "analysis/check/directory.hpp"
#include "control/cluster_autoscaler/auto_scaling_groups.hpp"

namespace sim::detail::checker {

/// What the plan under check changes. It is responsible for nothing else, so the rules start from here.
struct Changes {
  std::vector<Guest*> arrivals;
  std::unordered_set<const Guest*> answered;  ///< The pods that it places, or lists as pending.
  std::set<Labels> evicted;

  [[nodiscard]] std::vector<const Host*> hosts_of_arrivals() const;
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
struct World {
  /// The snapshot must already have its node groups, and the pods that its workloads call for.
  World(Snapshot given, WorkloadFacts facts, const Catalog& given_catalog, const Options& given_options);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  /// Both return null if there is no such name.
  [[nodiscard]] Host* find_host(const std::string& name) const;
  [[nodiscard]] Guest* find_guest(const std::string& name) const;

  Host& add_host(Host host);
  /// Leaves the node's pods without a node.
  void remove_host(Host& host);
  Guest& add_guest(std::string name, const Guest& guest);
  /// Makes what has changed the starting point of another plan.
  void settle();

  void object(std::string rule, std::string pod, std::string node, std::string message) {
    report.violations.push_back({std::move(rule), std::move(pod), std::move(node), std::move(message)});
  }
  void object(std::string rule, const NewNode& node, std::string message) {
    object(std::move(rule), "", node.name, std::move(message));
  }
  void object(std::string rule, const Guest& guest, std::string message) {
    object(std::move(rule), guest.pod->full_name(), guest.host->node.name.str(), std::move(message));
  }

  Snapshot snapshot;  ///< Its nodes and pods stay as they were before any plan.
  const Catalog& catalog;
  const Options& options;
  CheckReport report;
  WorkloadFacts population;

  ObservedCapacity observed_capacity;
  autoscaler::AutoScalingGroups groups;
  std::map<Symbol, TypeTable> pool_tables;
  std::map<Symbol, std::int64_t> reservations_used;
  bool knows_free_addresses = true;  ///< False after `settle`: what a removed node gives back is unknown.

  std::list<Host> hosts;
  std::map<std::string, Host*> host_by_name;
  std::deque<Guest> guests;
  std::map<std::string, Guest*> guest_by_name;
  Directory directory;
  Changes changes;
};

/// Takes a pod off its node, if it has one, and puts it on `host`, unless that is null.
void move_to(Guest& guest, Host* host);

}  // namespace sim::detail::checker
