#pragma once

#include "sim/detail/cloud/ec2.hpp"
#include "sim/detail/cloud/observed_capacity.hpp"
#include "sim/detail/karpenter/instance_type_provider.hpp"

namespace sim::detail::autoscaler {
class AutoScalingGroups;
}

namespace sim::detail::optimizer {

struct BindingHistory;

/// Which way to err where a rule has no exact counterpart in a packing problem.
enum class Purpose : std::uint8_t {
  Plan,  ///< Too strict, so that a packing can be carried out.
  Bound  ///< Too lax, so that no real plan is cheaper than the problem's optimum.
};

/// The optimizer's inputs. Only nodes that have joined can take pods.
struct PlanningContext {
  const Cluster& cluster;
  std::span<const Pod> daemons;  ///< The templates, in the order of `Shapes::of_template`.
  const Ec2& ec2;
  const ObservedCapacity& observed_capacity;
  karpenter::InstanceTypeProvider& instance_types;
  Symbols& symbols;
  bool buys_from_pools = true;
  autoscaler::AutoScalingGroups* groups = nullptr;  ///< For bounds only: a group picks its own zones and types.
  Purpose purpose = Purpose::Plan;
  /// Nodes that could be removed, so that using one costs its price. They count against no limit.
  FlatMap<NodeId, HourlyPrice> optional_nodes;
  /// Nodes that are marked as gone, but count against the limits until their replacements run.
  std::set<NodeId> draining_nodes;
  /// Set for the pods that are left once soft spread constraints have been kept wherever they can be.
  bool drops_soft_spread = false;
  /// Set for a bound on pods that all had to pass kube-scheduler's filters. Pods that may stay where they run need not
  /// keep their spread or affinity.
  const BindingHistory* history = nullptr;

  [[nodiscard]] bool plans() const { return purpose == Purpose::Plan; }
  /// Whether `ScheduleAnyway` constraints count as hard ones, as they do for Karpenter at first.
  [[nodiscard]] bool keeps_soft_spread() const {
    return plans() && !drops_soft_spread && !cluster.snapshot().karpenter.ignore_preferences;
  }
};

}  // namespace sim::detail::optimizer
