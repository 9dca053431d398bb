#pragma once

#include "sim/detail/scheduler/filter.hpp"

#include "control/cluster_autoscaler/templates.hpp"

namespace sim::detail::autoscaler {

/// The autoscaler's copy of the cluster, on which it simulates scheduling with kube-scheduler's filters and no scores.
class Sandbox {
 public:
  Sandbox(Cluster cluster, Symbols& symbols) : cluster_(std::move(cluster)), symbols_(symbols) {}
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() = default;

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// Replaces an upcoming node and its pods with a copy of the template.
  void apply_template(NodeId node, const Template& as);
  /// Adds a temporary node, which lasts until `discard`.
  NodeId open(const Template& as);
  /// Removes the temporary nodes, and unbinds their pods.
  void discard();

  Refusal check(PodId pod, NodeId node);
  void bind(PodId pod, NodeId node);
  void unbind(PodId pod);
  /// Binds the pod to the first node that fits, going round-robin from index `turn`, which it advances. Returns the
  /// null id if no node fits.
  NodeId schedule_round_robin(PodId pod, std::span<const NodeId> nodes, std::size_t& turn, NodeId except = {});

 private:
  void forget_counts();

  Cluster cluster_;
  Symbols& symbols_;
  std::vector<NodeId> slots_;  // the first `opened_` are in use
  std::size_t opened_ = 0;
  std::optional<Domains> domains_;
  std::optional<scheduler::Filter> filter_;
  ShapeId shape_;  // the shape that `filter_` was built for
};

}  // namespace sim::detail::autoscaler
