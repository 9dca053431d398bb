#pragma once

#include "sim/detail/cloud/ec2.hpp"
#include "sim/detail/cluster/cluster.hpp"

#include "engine/timed/pods.hpp"

namespace sim::detail {
namespace autoscaler {
struct GroupState;
}

namespace timed {

enum class NodeStage : std::uint8_t { Vacant, Requested, Launched, Registered, Ready, Lost };

struct NodeLife {
  struct Drain {
    Pods::Reason reason;
    bool is_nudged = true;
    bool is_over = false;
  };

  std::uint32_t serial = 0;
  NodeStage stage = NodeStage::Vacant;
  Recorder::Text name = 0;
  std::optional<std::size_t> bill;
  std::unique_ptr<NodeClaim> claim;          ///< For one that Karpenter launched in the run.
  autoscaler::GroupState* member = nullptr;  ///< The group that counts it.
  std::vector<PodId> daemons;                ///< Bound or not.
  std::optional<Duration> last_pod_event;
  Duration detached_at{};
  std::optional<Drain> drain;
  bool is_interrupted = false;
  std::optional<Duration> replacement_failed_at;

  // While it starts.
  std::vector<Handle<PodId>> planned;
  std::shared_ptr<const Blame> join_failure;  ///< Set if it will never join.
  std::function<void(bool)> on_outcome;       ///< Called once, with whether it became Ready.
};

/// The life of nodes, from the request to the end of the bill.
class Nodes {
 public:
  /// An instance that EC2 has granted.
  struct Grant {
    const NodePool* pool = nullptr;  ///< For a group, it has only the name.
    TypeTable* table = nullptr;
    Offer offer;
    Duration gives_up_at{};  ///< If it has not registered by then.
  };

  explicit Nodes(TimedRun& world);

  /// Takes over the snapshot's nodes.
  void adopt();
  /// One that is asked for, and so far has only a name and perhaps a group.
  NodeId add(Node node);
  void launch(NodeId id, Node node, const Grant& grant);

  template <class Change>
  void amend(NodeId id, Change change) {
    auto node = std::make_shared<Node>(*state_of(id).node);
    change(*node);
    set(id, std::move(node), state_of(id).phase);
  }
  /// It stops answering, and is taken away once that has been noticed.
  void lose(NodeId id, const Pods::Reason& reason);
  /// With whatever is still on it.
  void remove(NodeId id, const Pods::Reason& reason);

  /// Runs `task` after a delay, unless the node is gone by then.
  void later(NodeId id, Duration delay, EventQueue::Task task);

  NodeLife& operator[](NodeId id) { return lives_[id.index()]; }
  [[nodiscard]] Handle<NodeId> handle(NodeId id) const { return {id, lives_[id.index()].serial}; }
  [[nodiscard]] NodeId find(Handle<NodeId> handle) const {
    return lives_[handle.id.index()].serial == handle.serial ? handle.id : NodeId{};
  }
  [[nodiscard]] bool any_starting() const;

 private:
  [[nodiscard]] const NodeState& state_of(NodeId id) const;
  void set(NodeId id, std::shared_ptr<const Node> node, NodePhase phase);
  void adopt(NodeId id);
  void open_bill(NodeId id, std::optional<Duration> launched);
  void set_expiry(NodeId id, Time created);
  void join(NodeId id, const Grant& grant, const Node& real);
  Duration time_to_ready();
  void become_ready(NodeId id, Node node);
  void watch_for_refusal(NodeId id);

  TimedRun& world_;
  std::deque<NodeLife> lives_;
  std::vector<NodeId> vacant_;
};

}  // namespace timed
}  // namespace sim::detail
