#pragma once

#include "sim/model/snapshot.hpp"

// Which node groups Cluster Autoscaler's flags select, by the names of their Auto Scaling groups or by their tags.

namespace sim::detail::autoscaler {

/// EKS and eksctl put a group's name inside that of its Auto Scaling group.
bool is_named_after(std::string_view scaling_group, std::string_view name);
/// The name of a group's Auto Scaling group. If that is not known, a name of the form that EKS or eksctl would give.
std::string scaling_name(const NodeGroup& group);

/// The `--nodes` flag that names a group. Null if none does.
const ClusterAutoscalerSettings::Listed* listing_of(const NodeGroup& group, const ClusterAutoscalerSettings& settings);
/// Whether tags select groups. Without either flag in the inputs, they are taken to.
bool goes_by_tags(const ClusterAutoscalerSettings& settings);
/// The fewest tags that a group lacks to be found by `--node-group-auto-discovery`.
Tags missing_discovery_tags(const NodeGroup& group, const ClusterAutoscalerSettings& settings);
/// Notes whether Cluster Autoscaler finds a group after a change of its tags.
void rediscover(const Snapshot& snapshot, const NodeGroup& before, NodeGroup& after);
/// Whether `--nodes` names a group, or `--node-group-auto-discovery` matches its tags.
bool is_found(const NodeGroup& group, const ClusterAutoscalerSettings& settings);

}  // namespace sim::detail::autoscaler
