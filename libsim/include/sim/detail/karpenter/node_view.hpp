#pragma once

#include <algorithm>
#include <vector>

#include "sim/detail/cluster/cluster.hpp"

namespace sim::detail::karpenter {

/// Whether a taint is a known ephemeral or startup taint, which a starting node loses by itself.
inline bool is_ephemeral(const Taint& taint, const NodeClaim& claim) {
  const std::string_view key = taint.key.text();
  const auto same = [&](const Taint& other) { return other.key == taint.key && other.effect == taint.effect; };
  return taint.key == value::not_ready_taint ||
         (taint.key == value::unreachable_taint && taint.effect == TaintEffect::NoSchedule) ||
         key == "node.cloudprovider.kubernetes.io/uninitialized" || key == "karpenter.sh/unregistered" ||
         key.starts_with("readiness.k8s.io/") || std::ranges::any_of(claim.startup_taints, same);
}

/// A node as Karpenter sees it. While a Karpenter node is starting, its NodeClaim fills in for it.
class NodeView {
 public:
  explicit NodeView(const NodeState& state) : node_(*state.node), claim_(state.claim) {
    registered_ = claim_ == nullptr || (state.phase == NodePhase::Joined && state.digest.registered);
    initialized_ = claim_ == nullptr || (state.phase == NodePhase::Joined && state.digest.initialized);
  }

  /// Whether Karpenter plans with this node, and counts it against its pool's limits.
  static bool counts(const NodeState& state) {
    if (state.phase == NodePhase::Gone || state.leaving()) return false;
    if (state.phase == NodePhase::Launched && !state.node->group.empty()) return false;
    return !state.node->provider_id.empty() || !state.node->labels.contains(label::pool);
  }

  [[nodiscard]] bool initialized() const { return initialized_; }
  [[nodiscard]] Symbol name() const { return registered_ ? node_.name : claim_->name; }
  [[nodiscard]] const Labels& labels() const { return registered_ ? node_.labels : claim_->labels; }
  [[nodiscard]] Symbol hostname() const { return labels().get(label::hostname, name()); }

  [[nodiscard]] std::vector<Taint> taints() const {
    std::vector<Taint> taints = registered_ ? node_.taints : claim_->taints;
    if (!initialized_) std::erase_if(taints, [&](const Taint& taint) { return is_ephemeral(taint, *claim_); });
    return taints;
  }

  [[nodiscard]] Resources capacity() const {
    return initialized_ ? node_.capacity : node_.capacity.filled_from(claim_->capacity);
  }
  [[nodiscard]] Resources allocatable() const {
    return initialized_ ? node_.allocatable : node_.allocatable.filled_from(claim_->allocatable);
  }

 private:
  const Node& node_;
  const NodeClaim* claim_;
  bool registered_;
  bool initialized_;
};

}  // namespace sim::detail::karpenter
