#pragma once

#include "sim/detail/scheduler/filter.hpp"

#include "control/cluster_autoscaler/templates.hpp"

namespace sim::detail::autoscaler {

/// The autoscaler's own copy of the cluster, on which it tries things out with kube-scheduler's filters and no scores.
class Sandbox {
 public:
  Sandbox(Cluster cluster, Symbols& symbols) : cluster_(std::move(cluster)), symbols_(symbols) {}
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() = default;

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// Makes a node that is on its way look like its template.
  void impersonate(NodeId node, const Template& as);
  /// Adds a node that `discard` takes away again.
  NodeId open(const Template& as);
  /// Takes away the opened nodes, and unbinds their pods.
  void discard();

  Refusal check(PodId pod, NodeId node);
  void bind(PodId pod, NodeId node);
  void unbind(PodId pod);
  /// Binds the pod to the first of some nodes that takes it, from the one after the last that did. Nothing if none
  /// does.
  NodeId deal(PodId pod, std::span<const NodeId> nodes, std::size_t& turn, NodeId except = {});

 private:
  void forget_counts();

  Cluster cluster_;
  Symbols& symbols_;
  std::vector<NodeId> slots_;  // the first `opened_` are in use
  std::size_t opened_ = 0;
  std::optional<Domains> domains_;
  std::optional<scheduler::Filter> filter_;
  ShapeId shape_;  // the filter's
};

}  // namespace sim::detail::autoscaler
