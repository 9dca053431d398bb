#pragma once

#include <vector>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

template <class Object>
struct Revision {
  Object before;
  Object after;
};

/// Pods of low priority that hold room on running nodes, and give way to any pod that needs it.
struct SpareRoom {
  std::int64_t replicas = 0;
  Resources requests;
  PodSpec placement;
};

/// The objects that a fix or a search changes. They stay valid after the snapshot is destroyed.
struct Edits {
  Symbols symbols;
  std::vector<Revision<NodePool>> pools;
  std::vector<Revision<NodeClass>> node_classes;
  std::vector<Revision<Node>> nodes;
  std::vector<Revision<StorageClass>> storage_classes;
  std::vector<Revision<Volume>> volumes;
  std::vector<Revision<Workload>> workloads;
  std::vector<Revision<Pod>> pods;
  std::vector<NodeOverlay> new_overlays;
  std::vector<std::pair<GroupPatch, NodeGroup>> node_groups;  ///< Each patch with the group that it applies to.
  std::vector<Revision<Scaler>> scalers;
  std::optional<SpareRoom> spare_room;
  std::vector<std::string> autoscaler_flags;  ///< More of Cluster Autoscaler's.
  std::optional<Workload> autoscaler;         ///< Its Deployment, if the inputs have it.
};

}  // namespace sim::detail
