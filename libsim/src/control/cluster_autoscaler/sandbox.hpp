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

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// Replaces an upcoming node and its pods with a copy of the template.
  void apply_template(NodeId node, const Template& as) {
    forget_counts();
    while (!cluster_[node].pods.empty()) cluster_.unbind(cluster_[node].pods.back());
    auto copy = std::make_shared<Node>(as.node);
    copy->labels[label::hostname] = copy->name = cluster_[node].node->name;
    copy->allocatable -= as.kube_proxy;
    cluster_.set_node(node, std::move(copy), NodePhase::Joined);
    for (const auto& [pod, shape] : as.pods) cluster_.bind(cluster_.add_pod(*pod, shape), node);
  }

  /// Adds a temporary node, which lasts until `discard`.
  NodeId open(const Template& as) {
    if (opened_ == slots_.size())
      slots_.push_back(cluster_.add_node(
          std::make_shared<Node>(Node{.name = symbols_.intern(fmt::format("(template {})", opened_))})));
    apply_template(slots_[opened_], as);
    return slots_[opened_++];
  }

  /// Removes the temporary nodes, and unbinds their pods.
  void discard() {
    forget_counts();
    while (opened_ > 0) {
      const NodeId node = slots_[--opened_];
      while (!cluster_[node].pods.empty()) cluster_.unbind(cluster_[node].pods.back());
      cluster_.set_node(node, cluster_[node].node, NodePhase::Gone);
    }
  }

  Refusal check(PodId pod, NodeId node) {
    const PodState& state = cluster_[pod];
    if (const Refusal refusal = check_node(cluster_.shape_of(pod), *cluster_[node].node, cluster_[node].usage))
      return refusal;
    if (!state.claims.empty() && claim_problem(cluster_.storage(), state)) return Rule::NoVolumeToBind;
    if (!domains_) domains_.emplace(cluster_);
    if (!filter_ || shape_ != state.shape) filter_.emplace(*domains_, cluster_.shapes()[shape_ = state.shape]);
    return filter_->check(state, node, cluster_[node].usage);
  }

  void bind(PodId pod, NodeId node) {
    cluster_.bind(pod, node);
    if (filter_) filter_->adjust(pod, node, 1);
  }

  void unbind(PodId pod) {
    if (filter_) filter_->adjust(pod, cluster_[pod].node, -1);
    cluster_.unbind(pod);
  }

  /// Binds the pod to the first node that fits, going round-robin from index `turn`, which it advances. Returns the
  /// null id if no node fits.
  NodeId schedule_round_robin(PodId pod, std::span<const NodeId> nodes, std::size_t& turn, NodeId except = {}) {
    const Resources& wanted = cluster_.shape_of(pod).requests;
    for (std::size_t seen = 0, at = nodes.empty() ? 0 : turn % nodes.size(); seen < nodes.size(); ++seen) {
      const NodeId node = nodes[at];
      if (++at == nodes.size()) at = 0;
      if (node == except || cluster_[node].is_plainly_full(wanted) || cluster_[node].node->cordoned || check(pod, node))
        continue;
      turn = at;
      bind(pod, node);
      return node;
    }
    return {};
  }

 private:
  void forget_counts() {
    filter_.reset();
    domains_.reset();
  }

  Cluster cluster_;
  Symbols& symbols_;
  std::vector<NodeId> slots_;  // the first `opened_` are in use
  std::size_t opened_ = 0;
  std::optional<Domains> domains_;
  std::optional<scheduler::Filter> filter_;
  ShapeId shape_;  // the shape that `filter_` was built for
};

}  // namespace sim::detail::autoscaler
