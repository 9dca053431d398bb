#pragma once

#include <vector>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// The zones of a snapshot's nodes, groups and subnets, and then those that its pools and workloads ask for. Some may
/// repeat or be empty.
inline std::vector<Symbol> named_zones(const Snapshot& snapshot) {
  std::vector<Symbol> zones =
      map_to_vector(snapshot.nodes, [](const Node& each) { return each.labels.get(label::zone); });
  for (const NodeGroup& group : snapshot.node_groups) append(zones, group.zones);
  for (const NodeClass& node_class : snapshot.node_classes)
    append(zones, map_to_vector(node_class.subnets, &NodeClass::Subnet::zone));
  append(zones, map_to_vector(snapshot.account.subnets, &Subnet::zone));
  for (const NodePool& pool : snapshot.pools) {
    if (const Requirement* named = pool.requirements.find(label::zone)) append(zones, named->values());
  }
  for (const Workload& workload : snapshot.workloads) {
    zones.push_back(workload.pod.spec->node_selector.get(label::zone));
    for (const NodeTerm& term : workload.pod.spec->required_nodes) {
      if (const Requirement* named = term.labels.find(label::zone)) append(zones, named->values());
    }
  }
  return zones;
}

}  // namespace sim::detail
