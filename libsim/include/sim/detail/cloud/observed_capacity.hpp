#pragma once

#include <map>
#include <string_view>

#include "sim/detail/cloud/type_table.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// The real capacity of a new node, as opposed to Karpenter's estimate, inferred from the snapshot's nodes.
class ObservedCapacity {
 public:
  explicit ObservedCapacity(const Snapshot& snapshot) {
    for (const Node& node : snapshot.nodes) {
      // A node that is still starting may not have reported its devices yet.
      const bool starting = node.labels.contains(label::pool) && node.labels.get(label::initialized) != value::yes;
      if (node.fargate || node.presumed || starting || node.capacity.memory == 0) continue;
      const Node*& smallest =
          samples_[node.labels.get(label::instance_type).text()][node.labels.get(label::node_class)];
      if (smallest == nullptr || node.allocatable.memory < smallest->allocatable.memory) smallest = &node;
    }
  }

  /// Sets a new node's capacity, allocatable and attach limits.
  void set_capacity(Node& node, const TypeTable& table, std::size_t index) const {
    const InstanceType& type = table.type(index);
    node.capacity = table.capacity(index);
    node.allocatable = table.allocatable(index);
    if (type.ebs_attachments) {  // less the root volume, and the first network interface where they share slots
      node.attach_limits[value::ebs_driver] = *type.ebs_attachments - (type.ebs_shares_attachments ? 2 : 1);
    }
    const auto found = samples_.find(type.name);
    if (found == samples_.end()) return;

    const Node* same_class = table.node_class().edited ? nullptr : found->second.get(table.node_class().name);
    const Node& sample = same_class != nullptr ? *same_class : *found->second.begin()->second;
    for (const auto& [driver, limit] : sample.attach_limits) node.attach_limits[driver] = limit;
    if (same_class != nullptr) {
      node.capacity = same_class->capacity;
      node.allocatable = same_class->allocatable;
      // Extended resources appear only after a device plugin or the VPC controller has reported them.
      node.capacity.extended.fill_from(table.capacity(index).extended);
      node.allocatable.extended.fill_from(table.allocatable(index).extended);
    } else {  // a node that is configured differently shows only the hardware's usable memory
      node.allocatable.memory += sample.capacity.memory - node.capacity.memory;
      node.capacity.memory = sample.capacity.memory;
    }
  }

 private:
  std::map<std::string_view, FlatMap<Symbol, const Node*>> samples_;  // by instance type, then node class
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
