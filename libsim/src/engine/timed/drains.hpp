#pragma once

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// Empties nodes through the eviction API, and then terminates them.
class Drains : Component {
 public:
  using Component::Component;

  /// After `timeout`, or else its `terminationGracePeriod`, the node goes whatever protects its pods.
  void begin(NodeId id, Eviction eviction, std::optional<Duration> timeout = std::nullopt);
  /// Uncordons a node, and ends its drain if it has one.
  void cancel(NodeId id);

  /// Something that a node's drain may be waiting for has changed.
  void wake(NodeId id);
  void wake_all();
  /// Goes on with the drains that were woken. Returns whether there were any.
  bool progress();

  [[nodiscard]] std::vector<NodeId> under_way() const;
  /// Notes a finding if a pod has kept a node's drain from ending for two minutes or more.
  void report_if_blocked(NodeId id);

 private:
  /// What keeps a pod from being evicted now, as a finding whose message goes on from the pod's name.
  [[nodiscard]] std::optional<Replay::Finding> protection_of(NodeId id, PodId pod) const;
  void advance(NodeId id);
  void wake_at(NodeId id, Duration time);
  [[nodiscard]] bool is_karpenters(NodeId id) const;
  [[nodiscard]] Duration next_try(NodeId id) const;
  void delete_before_deadline(NodeId id);
  void evict(NodeId id, std::span<const PodId> pods);
  void finish(NodeId id);

  std::vector<Handle<NodeId>> draining_;
  bool is_any_due_ = false;
};

}  // namespace sim::detail::timed
