#pragma once

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// What EKS does when a node group is changed, upgraded or deleted. docs/node-groups.md gives the steps.
class GroupUpdates : Component {
 public:
  using Component::Component;

  /// Begins the updates of the groups that a later input has changed.
  void begin();
  void apply(const NodeGroup& version);
  /// Replaces the nodes of a managed group. Those of any other group stay as they are.
  void update(const NodeGroup& group, const std::string& cause);
  void remove(const NodeGroup& group);

  [[nodiscard]] bool is_updating(const NodeGroup& group) const { return updates_.contains(group.name); }

 private:
  using GroupState = autoscaler::GroupState;
  struct Update {
    enum class Phase : std::uint8_t { ScaleUp, Upgrade, ScaleDown };

    Phase phase = Phase::ScaleUp;
    std::int64_t surge = 0;  // by how much the group is larger than usual
    Duration progressed_at{};
    std::vector<Handle<NodeId>> old;
    std::vector<Handle<NodeId>> draining;
  };

  void tick();
  /// Returns whether the update is over.
  bool advance(GroupState& state, Update& update);
  void replace_nodes(GroupState& state, Update& update);
  bool scale_down(GroupState& state, Update& update);
  void fail(const GroupState& state, Update& update, const std::string& why);
  void set_unschedulable(const Update& update, bool is_unschedulable);
  /// Makes a group one smaller. Returns the node that goes, if it has one too many.
  NodeId shrink(GroupState& state);
  [[nodiscard]] std::vector<NodeId> nodes_of(const GroupState& state) const;
  [[nodiscard]] bool has_all_nodes(const GroupState& state) const;

  std::map<Symbol, Update> updates_;
  Timer tick_{events_, [this] { tick(); }};
};

}  // namespace sim::detail::timed
