#pragma once

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "sim/detail/cloud/type_table.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// What a new node turns out to have, as opposed to what was estimated. The snapshot's nodes are the evidence.
class ObservedCapacity {
 public:
  explicit ObservedCapacity(const Snapshot& snapshot) {
    for (const Node& node : snapshot.nodes) {
      // A node that is still starting may not have reported its devices yet.
      const bool starting = node.labels.contains(label::pool) && node.labels.get(label::initialized) != value::yes;
      if (node.fargate || node.presumed || starting || node.capacity.memory == 0) continue;
      const Node*& smallest =
          witnesses_[node.labels.get(label::instance_type).text()][node.labels.get(label::node_class)];
      if (smallest == nullptr || node.allocatable.memory < smallest->allocatable.memory) smallest = &node;
    }
  }

  /// Sets a new node's capacity, allocatable and attach limits.
  void equip(Node& node, const TypeTable& table, std::size_t index) const {
    const InstanceType& type = table.type(index);
    node.capacity = table.capacity(index);
    node.allocatable = table.allocatable(index);
    if (type.ebs_attachments) {  // less the root volume, and the first network interface where they share slots
      node.attach_limits[value::ebs_driver] = *type.ebs_attachments - (type.ebs_shares_attachments ? 2 : 1);
    }
    const auto found = witnesses_.find(type.name);
    if (found == witnesses_.end()) return;

    const Node* twin = table.node_class().edited ? nullptr : found->second.get(table.node_class().name);
    const Node& witness = twin != nullptr ? *twin : *found->second.begin()->second;
    for (const auto& [driver, limit] : witness.attach_limits) node.attach_limits[driver] = limit;
    if (twin != nullptr) {
      node.capacity = twin->capacity;
      node.allocatable = twin->allocatable;
      // These appear only once a device plugin or the VPC controller has had cause to report them.
      node.capacity.extended.fill_from(table.capacity(index).extended);
      node.allocatable.extended.fill_from(table.allocatable(index).extended);
    } else {  // set up differently, so it shows only how much memory the hardware leaves
      node.allocatable.memory += witness.capacity.memory - node.capacity.memory;
      node.capacity.memory = witness.capacity.memory;
    }
  }

 private:
  std::map<std::string_view, FlatMap<Symbol, const Node*>> witnesses_;  // by instance type, then node class
};

/// The labels that the kubelet, the cloud controller and the EBS driver add to a node that joins.
inline void add_joining_labels(Node& node) {
  node.labels.try_emplace(label::hostname, node.name);
  for (const auto& [source, copy] :
       {std::pair{label::zone, label::ebs_zone}, std::pair{label::zone, label::beta_zone},
        std::pair{label::region, label::beta_region}, std::pair{label::arch, label::beta_arch},
        std::pair{label::os, label::beta_os}, std::pair{label::instance_type, label::beta_instance_type}}) {
    if (node.labels.contains(source)) node.labels.try_emplace(copy, node.labels.get(source));
  }
}

}  // namespace sim::detail
