#include "engine/runners/cluster_autoscaler_runner.hpp"

#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail {

std::unique_ptr<autoscaler::Loop> ClusterAutoscalerRunner::scan(std::vector<PodId> pending) {
  return std::make_unique<autoscaler::Loop>(world_.cluster(), world_.groups(), templates_, world_.symbols(),
                                            world_.tie_breaker(), std::move(pending));
}

void ClusterAutoscalerRunner::renew_templates() {
  templates_.forget();
  templates_.refresh(world_.groups(), world_.tie_breaker());
}

bool ClusterAutoscalerRunner::has_group_below_minimum() const {
  return std::ranges::any_of(world_.groups().all(), [&](const autoscaler::GroupState& each) {
    return !each.backoff && autoscaler::is_below_minimum(each, world_.snapshot().cluster_autoscaler);
  });
}

Duration ClusterAutoscalerRunner::removal_time(NodeId node, Duration since) const {
  const ClusterAutoscalerSettings& settings = world_.snapshot().cluster_autoscaler;
  const ScaleDownSettings own = autoscaler::scale_down_settings(*world_[node].group->group, settings.defaults);
  const Duration due =
      std::max(since + (world_.cluster()[node].digest.ready ? own.unneeded_time : own.unready_time), paused_until_);
  return scaled_up_at_ ? std::max(due, *scaled_up_at_ + settings.delay_after_add) : due;
}

void ClusterAutoscalerRunner::set_deletion_candidate(NodeId node, bool is_candidate) {
  const Taint taint = autoscaler::candidate_taint(world_.symbols());
  world_.update_node(node, [&](Node& changed) {
    std::erase(changed.taints, taint);
    if (is_candidate) changed.taints.push_back(taint);
  });
}

void ClusterAutoscalerRunner::decrease_size(NodeId node) {
  --world_[node].group->target;
  world_.detach_from_group(node);
}

}  // namespace sim::detail
