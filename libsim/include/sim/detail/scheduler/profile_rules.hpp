#pragma once

#include "sim/detail/rules/spread.hpp"

// What a scheduler's profile and plugins add to the rules that a pod brings.
namespace sim::detail::scheduler {

inline const SchedulerProfile& profile_of(const Cluster& cluster, const Shape& shape) {
  return cluster.snapshot().scheduler.profile_of(*shape.spec);
}

/// `addedAffinity`.
inline bool admits(const SchedulerProfile& profile, const Node& node) {
  return profile.required_nodes.empty() ||
         std::ranges::any_of(profile.required_nodes, [&](const NodeTerm& term) { return matches(term, node); });
}

/// The counts for a profile's own default constraints, hard or soft.
inline std::vector<SpreadCounts> count_default_spread(Domains& domains, const Shape& shape, bool required) {
  const auto& constraints = profile_of(domains.cluster(), shape).default_spread;
  if (!shape.default_query || !constraints) return {};
  return count_spread(domains, shape, *constraints, std::vector(constraints->size(), shape.default_query), required);
}

/// Calls `ask` with the `Proposal` for a pod and a node, leaving out the node's `absent` pods.
template <class Ask>
auto propose(const Cluster& cluster, const PodState& pod, NodeId node, const NodeUsage& usage,
             std::span<const PodId> absent, Ask ask) {
  std::vector<const Pod*> neighbours;
  neighbours.reserve(cluster[node].pods.size());
  for (const PodId id : cluster[node].pods) {
    if (!contains(absent, id)) neighbours.push_back(cluster[id].pod);
  }
  return ask(
      Proposal{*pod.pod, cluster.shapes()[pod.shape].requests, *cluster[node].node, usage.requested, neighbours});
}

/// The first filter plugin that keeps the pod off the node, or null.
inline const SchedulerPlugins::Filter* refusing_plugin(const Cluster& cluster, const PodState& pod, NodeId node,
                                                       const NodeUsage& usage, std::span<const PodId> absent = {}) {
  return propose(cluster, pod, node, usage, absent, [&](const Proposal& proposal) {
    return find_if(cluster.snapshot().scheduler.plugins.filters,
                   [&](const auto& each) { return !each.admits(proposal); });
  });
}

}  // namespace sim::detail::scheduler
