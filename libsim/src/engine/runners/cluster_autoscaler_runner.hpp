#pragma once

#include "control/cluster_autoscaler/templates.hpp"
#include "engine/world/world.hpp"

namespace sim::detail {
namespace autoscaler {
class Loop;
}

/// Cluster Autoscaler: it keeps its node templates and the time of its latest scale-up between scans.
class ClusterAutoscalerRunner {
 public:
  explicit ClusterAutoscalerRunner(World& world)
      : world_(world), templates_(world.cluster(), world.population().daemons, world.catalog(), world.symbols()) {}

  /// Begins one scan, which looks for room for `pending` on the nodes that run or are on their way.
  std::unique_ptr<autoscaler::Loop> scan(std::vector<PodId> pending);
  [[nodiscard]] const autoscaler::Templates& templates() const { return templates_; }
  /// Builds the templates again, after the DaemonSets have changed.
  void renew_templates();

  /// Whether it would grow a group to its minimum.
  [[nodiscard]] bool has_group_below_minimum() const;

  /// No node is removed before `time`.
  void pause_scale_down(Duration time) { paused_until_ = std::max(paused_until_, time); }
  void note_scale_up(Duration now) { scaled_up_at_ = now; }
  [[nodiscard]] bool has_scaled_up() const { return scaled_up_at_.has_value(); }
  /// When it removes a node that has been unneeded from `since` on.
  [[nodiscard]] Duration removal_time(NodeId node, Duration since) const;
  /// Sets or clears the soft taint that keeps new pods off an unneeded node.
  void set_deletion_candidate(NodeId node, bool is_candidate);
  /// Makes a node's group one smaller, by that node.
  void decrease_size(NodeId node);

 private:
  World& world_;
  autoscaler::Templates templates_;
  std::optional<Duration> scaled_up_at_;
  Duration paused_until_{};
};

}  // namespace sim::detail
