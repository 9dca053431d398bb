#pragma once

#include "sim/detail/cluster/cluster.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"

namespace sim::detail::autoscaler {

/// The label whose value is the type of a node's GPUs.
inline constexpr std::string_view gpu_label = "k8s.amazonaws.com/accelerator";

/// What a group's node-template tags declare. For a managed group, this includes what the EKS API reports.
struct TagTemplate {
  Labels labels;
  std::vector<Taint> taints;
  ResourceList resources;
};

TagTemplate read_tags(const NodeGroup& group, Symbols& symbols);
ScaleDownSettings scale_down_settings(const NodeGroup& group, ScaleDownSettings defaults);

/// The soft taint that the autoscaler puts on an unneeded node.
inline Taint candidate_taint(Symbols& symbols) {
  return {symbols.intern("DeletionCandidateOfClusterAutoscaler"), {}, TaintEffect::PreferNoSchedule};
}
/// A node's taints, less startup taints, condition taints and the autoscaler's own.
std::vector<Taint> sanitized_taints(const Node& node, const ClusterAutoscalerSettings& settings);
/// Whether a node loses the taint once it has started.
bool is_startup_taint(const Taint& taint, const ClusterAutoscalerSettings& settings);
/// Readiness as the autoscaler sees it: startup taints must be gone, and a GPU node must report its GPUs.
bool is_ready(const Node& node, const Snapshot& snapshot);
bool has_gpu(const Node& node, const Symbols& symbols);

/// The node that the autoscaler expects from a group.
struct Template {
  Node node;
  std::vector<std::pair<std::shared_ptr<const Pod>, ShapeId>> pods;
  Resources kube_proxy;  ///< The requests of the kube-proxy pod that the autoscaler assumes.
  Symbol copy_of;        ///< The node that it was copied from; empty if it was built from the tags.

  [[nodiscard]] Resources free(const Shapes& shapes) const;
};

/// The template of each group. A template that was copied from a node is kept after the group scales to zero.
class Templates {
 public:
  Templates(const Cluster& cluster, const std::vector<Pod>& daemons, const Catalog& catalog, Symbols& symbols)
      : cluster_(cluster), daemons_(daemons), catalog_(catalog), symbols_(symbols) {}

  /// Call at the start of each loop.
  void refresh(const AutoScalingGroups& groups, TieBreaker& tie_breaker);
  /// Call after the DaemonSets have changed.
  void forget() { templates_.clear(); }
  /// The group must satisfy `can_scale()`.
  const Template& operator[](const GroupState& state) const { return templates_.at(&state); }
  /// The template that the group would have with no node to copy.
  [[nodiscard]] Template from_tags(const NodeGroup& group) const;

 private:
  [[nodiscard]] Template from_node(const NodeGroup& group, NodeId id) const;

  const Cluster& cluster_;
  const std::vector<Pod>& daemons_;
  const Catalog& catalog_;
  Symbols& symbols_;
  std::map<const GroupState*, Template> templates_;
};

/// The first difference that keeps two groups from being balanced; nullopt if their templates are similar.
std::optional<std::string> difference_between(const Template& a, const Template& b, const Cluster& cluster);

}  // namespace sim::detail::autoscaler
