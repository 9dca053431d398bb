#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/analysis/check.hpp"
#include "sim/base/text.hpp"
#include "sim/control/workloads/reconciler.hpp"

// The checker's own picture of the cluster once a plan is carried out. It takes from the engine's side only which pods
// exist and what instance types are; every rule of placement is written out a second time here.

namespace sim::detail::checker {

struct Host;

struct Guest {
  const Pod* pod = nullptr;
  const Host* host = nullptr;
  bool planned = false;  ///< The plan put it there.
};

struct Host {
  Node node;
  /// The most that it could turn out to have. For a new node that is above `node`'s if the estimate is too high.
  Resources best_case;
  FlatMap<Symbol, std::int64_t> best_case_attach_limits;
  int round = 0;  ///< Zero for a node of the snapshot.
  bool starting = false;
  bool leaving = false;
  std::set<Symbol> guessed_labels;  ///< Open labels that the plan gives no value for.
  std::vector<const Guest*> guests;
};

struct World {
  Snapshot& snapshot;
  const Snapshot& evidence;  ///< Whose nodes show what a new one will have.
  workloads::Population population;
  std::deque<Host> hosts;
  std::map<std::string, Host*> host_by_name;
  std::deque<Guest> guests;
  std::vector<const Pod*> evicted;
  CheckReport report;

  void object(std::string rule, std::string pod, std::string node, std::string message) {
    report.violations.push_back({std::move(rule), std::move(pod), std::move(node), std::move(message)});
  }
  void object(std::string rule, const Guest& guest, std::string message) {
    object(std::move(rule), guest.pod->full_name(), guest.host->node.name.str(), std::move(message));
  }
};

// actions.cpp
/// Checks an action on a world without hosts, and makes its snapshot what the action leaves.
void check_action(World& world, const Catalog& catalog, const Options& options, const Action& action);

// fleet.cpp
/// Adds the snapshot's nodes and the plan's, and checks that the latter can be bought.
void build_fleet(World& world, const Catalog& catalog, const Options& options, const Plan& plan);

/// That it is not unavailable, and has that price.
void check_offering(World& world, const Options& options, const NewNode& wanted, HourlyPrice price);

// groups.cpp
void buy_from_groups(World& world, const Catalog& catalog, const Options& options,
                     std::span<const NewNode* const> nodes);

// roll_call.cpp
/// Seats every pod, and checks that the plan accounts for each waiting one exactly once.
void seat_pods(World& world, const Plan& plan);

// node_rules.cpp
bool node_suits(const PodSpec& spec, const Node& node);
const Taint* untolerated(const PodSpec& spec, const Node& node);
void check_nodes(World& world);

// volume_rules.cpp
void check_volumes(World& world);

// topology_rules.cpp
void check_topology(World& world);

}  // namespace sim::detail::checker
