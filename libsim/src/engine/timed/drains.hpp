#pragma once

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// Empties nodes through the eviction API, and then terminates them.
class Drains {
 public:
  explicit Drains(TimedRun& world) : world_(world) {}

  /// Taints a node and marks it as leaving, or takes that back along with its drain.
  void cordon(NodeId id);
  void uncordon(NodeId id);
  void begin(NodeId id, const Pods::Reason& reason);
  /// The same without a place arranged for its pods, so that Karpenter looks for one.
  void force(NodeId id, const Pods::Reason& reason);

  /// Something that a drain may be waiting for has changed.
  void nudge(NodeId id);
  void nudge_all();
  /// Returns whether any drain had a nudge.
  bool progress();

  [[nodiscard]] std::vector<NodeId> under_way() const;
  /// Whether a node that was forced out still has pods.
  [[nodiscard]] bool any_forced() const;

 private:
  [[nodiscard]] Taint taint_for(NodeId id) const;
  [[nodiscard]] std::vector<PodId> next_wave(NodeId id) const;
  void advance(NodeId id);

  TimedRun& world_;
  std::vector<Handle<NodeId>> draining_;
  bool nudged_ = false;
};

}  // namespace sim::detail::timed
