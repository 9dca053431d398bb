#pragma once

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// Empties nodes through the eviction API, and then terminates them.
class Drains : Component {
 public:
  using Component::Component;

  void begin(NodeId id, Eviction eviction);
  /// Begins a drain that no autoscaler has found room for, so that Karpenter looks for some.
  void force(NodeId id, Eviction eviction);
  /// Uncordons a node, and ends its drain if it has one.
  void cancel(NodeId id);

  /// Something that a node's drain may be waiting for has changed.
  void wake(NodeId id);
  void wake_all();
  /// Goes on with the drains that were woken. Returns whether there were any.
  bool progress();

  [[nodiscard]] std::vector<NodeId> under_way() const;
  /// Whether a forced drain still has pods to evict.
  [[nodiscard]] bool any_forced() const;

 private:
  void advance(NodeId id);

  std::vector<Handle<NodeId>> draining_;
  bool is_any_due_ = false;
};

}  // namespace sim::detail::timed
