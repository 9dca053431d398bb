#pragma once

#include "analysis/check/cluster_model.hpp"

// A plan shows where pods end up, not the order in which they got there. So the rules reject only what no order could
// have produced.

namespace sim::detail::checker {

// pod_accounting.cpp
/// Carries the plan out, and reports each rule that it breaks.
void check_plan(ClusterModel& model, const Plan& plan);
void check_none_is_missing(ClusterModel& model);

// actions.cpp
void check_action(ClusterModel& model, const Action& action);

// launches.cpp
/// Adds the plan's nodes, and checks that they can be bought.
void launch_nodes(ClusterModel& model, const Plan& plan);

// node_rules.cpp
bool node_suits(const PodSpec& spec, const Node& node);
const Taint* untolerated(const PodSpec& spec, const Node& node);
void check_nodes(ClusterModel& model);

// volume_rules.cpp
void check_volumes(ClusterModel& model);

// affinity_rules.cpp
/// For each of `keys` that `owner` has: whether `other` has the same value if `wanted`, or else a different one.
bool has_same(const std::vector<Symbol>& keys, const Pod& owner, const Pod& other, bool wanted);
void check_affinities(ClusterModel& model);

// spread_rules.cpp
void check_spreads(ClusterModel& model);

}  // namespace sim::detail::checker
