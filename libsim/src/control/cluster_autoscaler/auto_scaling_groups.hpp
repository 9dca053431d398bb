#pragma once

#include "sim/base/tie_breaker.hpp"
#include "sim/detail/cloud/ec2.hpp"
#include "sim/detail/cloud/failure.hpp"
#include "sim/detail/cloud/observed_capacity.hpp"

namespace sim::detail::autoscaler {

/// A node group as it is at one moment of a run.
struct GroupState {
  const NodeGroup* group = nullptr;
  NodePool pool;  ///< Holds only the group's name, for the record of a launch.
  std::int64_t target = 0;
  std::int64_t nodes = 0;
  std::int64_t on_demand_nodes = 0;
  FlatMap<Symbol, std::int64_t> by_zone;
  const Node* sample_node = nullptr;  ///< One of its nodes in the snapshot.
  /// Why the latest scale-up failed, while the autoscaler backs off from the group.
  std::optional<Failure> backoff;

  [[nodiscard]] bool can_scale() const {
    return group->autoscaled && !group->instance_types.empty() && !group->zones.empty();
  }
  [[nodiscard]] std::int64_t headroom() const { return std::max<std::int64_t>(group->max_size - target, 0); }
  void count(const Node& node, int change);
};

/// What a NodeClass would say of a group's nodes, but for their subnets.
NodeClass node_class_of(const NodeGroup& group);

/// Gives a node the labels and taints of a group's new version, in place of those of the old.
void relabel(Node& node, const NodeGroup& before, const NodeGroup& after);

/// The node groups as EC2 Auto Scaling runs them: it picks the zone and the type of each instance, not the autoscaler.
class AutoScalingGroups {
 public:
  AutoScalingGroups(Snapshot& snapshot, std::shared_ptr<TypeCache> type_cache,
                    const ObservedCapacity& observed_capacity);

  /// In the order of their names.
  std::deque<GroupState>& all() { return states_; }
  [[nodiscard]] const std::deque<GroupState>& all() const { return states_; }
  /// Null for a node of no group.
  [[nodiscard]] const GroupState* of(Symbol group) const;
  GroupState* of(Symbol group) { return const_cast<GroupState*>(std::as_const(*this).of(group)); }
  TypeTable& table(const GroupState& state) const;
  /// Makes new nodes follow a group's new version, and no longer the nodes that run.
  void note_change(const NodeGroup& before, const NodeGroup& after);

  /// Every way in which the group can buy an instance.
  std::vector<Offer> offers(const GroupState& state) const;
  /// The zone with the fewest instances among those that have capacity; there the first type, or the cheapest for spot.
  std::optional<Offer> choose(const GroupState& state, const Ec2& ec2, TieBreaker& tie_breaker) const;
  /// For a group that `choose` finds nothing for.
  Cause why_no_launch(const GroupState& state, const Ec2& ec2) const;
  /// What the instance really becomes.
  Node make_node(const GroupState& state, const Offer& offer, Symbol name) const;

 private:
  std::vector<Offer> offers_as(const GroupState& state, Symbol capacity_type) const;

  Snapshot& snapshot_;
  std::shared_ptr<TypeCache> type_cache_;
  const ObservedCapacity& observed_capacity_;
  std::deque<GroupState> states_;
  mutable std::map<const GroupState*, std::unique_ptr<TypeTable>> tables_;
  std::vector<std::unique_ptr<TypeTable>> earlier_tables_;  // running instances point into them
  std::deque<Node> edited_samples_;
};

}  // namespace sim::detail::autoscaler
