#pragma once

#include <deque>
#include <map>
#include <memory>

#include "sim/base/dice.hpp"
#include "sim/cloud/ec2.hpp"
#include "sim/cloud/machines.hpp"

namespace sim::detail::autoscaler {

/// A node group as it is at one moment of a run.
struct Member {
  const NodeGroup* group = nullptr;
  NodePool pool;  ///< Has its name, for the record of a launch.
  std::int64_t target = 0;
  std::int64_t nodes = 0;
  std::int64_t on_demand_nodes = 0;
  FlatMap<Symbol, std::int64_t> by_zone;
  const Node* specimen = nullptr;  ///< One of its nodes in the snapshot.
  /// Why a scale-up failed. It would be tried again after 5 to 30 minutes, and in a run fail the same way.
  std::optional<Cause> backoff;

  [[nodiscard]] bool can_scale() const {
    return group->autoscaled && !group->instance_types.empty() && !group->zones.empty();
  }
  [[nodiscard]] std::int64_t headroom() const { return std::max<std::int64_t>(group->max_size - target, 0); }
  void count(const Node& node, int change);
};

/// The node groups as EC2 Auto Scaling runs them: it picks the zone and the type of each instance, not the autoscaler.
class Fleet {
 public:
  Fleet(Snapshot& snapshot, const Catalog& catalog, const Machines& machines);

  /// By name.
  std::deque<Member>& members() { return members_; }
  [[nodiscard]] const std::deque<Member>& members() const { return members_; }
  /// Null for a node of no group.
  Member* of(Symbol group);
  TypeTable& table(const Member& member);

  /// Every way in which the group can buy an instance.
  std::vector<Offer> offers(const Member& member);
  /// The zone with the fewest instances among those that have capacity; there the first type, or the cheapest for spot.
  std::optional<Offer> choose(const Member& member, const Ec2& ec2, Dice& dice);
  /// For a group that `choose` finds nothing for.
  Cause why_no_launch(const Member& member, const Ec2& ec2);
  /// What the instance really becomes.
  Node make_node(const Member& member, const Offer& offer, Symbol name);

 private:
  std::vector<Offer> offers_as(const Member& member, Symbol capacity_type);

  Snapshot& snapshot_;
  const Catalog& catalog_;
  const Machines& machines_;
  std::deque<Member> members_;
  std::map<const Member*, std::unique_ptr<TypeTable>> tables_;
};

}  // namespace sim::detail::autoscaler
