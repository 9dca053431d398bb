#pragma once

#include "sim/detail/cluster/cluster.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"

namespace sim::detail::autoscaler {

/// What a group's tags say of its nodes. For a managed group, the EKS API adds to them.
struct TagTemplate {
  Labels labels;
  std::vector<Taint> taints;
  ResourceList resources;
};

TagTemplate read_tags(const NodeGroup& group, Symbols& symbols);
ScaleDownSettings scale_down_settings(const NodeGroup& group, ScaleDownSettings defaults);

/// The soft taint that it gives a node that it has found unneeded.
inline Taint candidate_taint(Symbols& symbols) {
  return {symbols.intern("DeletionCandidateOfClusterAutoscaler"), {}, TaintEffect::PreferNoSchedule};
}
/// Without those for a node's condition, and the autoscaler's own.
std::vector<Taint> lasting_taints(const Node& node);
/// As the autoscaler judges it, which also waits for startup taints and for GPUs.
bool is_ready(const Node& node, const Symbols& symbols);
bool has_gpu(const Node& node, const Symbols& symbols);

/// The node that the autoscaler expects from a group.
struct Template {
  Node node;
  std::vector<std::pair<std::shared_ptr<const Pod>, ShapeId>> pods;
  Resources phantom;  ///< Requested by a kube-proxy that it makes up.
  Symbol copy_of;     ///< Empty if it comes from the tags.

  [[nodiscard]] Resources free(const Shapes& shapes) const;
};

/// The templates of a run's groups. One that was copied from a node is remembered after the group has emptied.
class Templates {
 public:
  Templates(const Cluster& cluster, const std::vector<Pod>& daemons, const Catalog& catalog, Symbols& symbols)
      : cluster_(cluster), daemons_(daemons), catalog_(catalog), symbols_(symbols) {}

  /// At the start of each loop.
  void refresh(const AutoScalingGroups& groups, TieBreaker& tie_breaker);
  /// After the DaemonSets have changed.
  void forget() { templates_.clear(); }
  /// For a member that can scale.
  const Template& operator[](const GroupState& member) const { return templates_.at(&member); }
  /// What the group would get if it had no node.
  [[nodiscard]] Template from_tags(const NodeGroup& group) const;

 private:
  [[nodiscard]] Template from_node(const NodeGroup& group, NodeId id) const;

  const Cluster& cluster_;
  const std::vector<Pod>& daemons_;
  const Catalog& catalog_;
  Symbols& symbols_;
  std::map<const GroupState*, Template> templates_;
};

/// The first thing that keeps two templates from being balanced, or nothing if they are similar.
std::optional<std::string> difference_between(const Template& a, const Template& b, const Cluster& cluster);

}  // namespace sim::detail::autoscaler
