#pragma once

#include <deque>

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// The times in a node's life, and what waits for it.
struct NodeLife {
  struct Drain {
    Eviction eviction;
    Duration began{};
    Duration deadline = Duration::max();  ///< By its `terminationGracePeriod`.
    std::optional<Duration> refused_at;   ///< Since when the eviction API has been refusing a pod.
    Duration wakes_at{};
    bool is_due = true;  ///< Something that it may be waiting for has changed.
    bool is_over = false;
  };

  Recorder::Text name = 0;
  std::optional<std::size_t> bill;
  std::optional<Duration> initialized_at;
  std::optional<Duration> last_pod_event;
  Duration nominated_until{};  ///< Karpenter expects a pod here, and does not disrupt the node until then.
  Duration detached_at{};      ///< When the last of its volumes will have been detached.
  std::optional<Drain> drain;
  bool is_interrupted = false;
  std::optional<Duration> replacement_failed_at;

  // While it starts.
  std::vector<Handle<PodId>> planned;
  std::optional<Failure> join_failure;   ///< Set if it will never join.
  std::function<void(bool)> on_outcome;  ///< Called once, with whether it finished starting.

  /// When its `consolidateAfter` began, if that was during the replay.
  [[nodiscard]] std::optional<Duration> quiet_since() const { return last_pod_event ? last_pod_event : initialized_at; }
};

/// Paces the life of nodes, from the request to the end of the bill.
class Nodes : Component {
 public:
  using Component::Component;

  /// Takes over the snapshot's nodes.
  void adopt();
  /// Begins to follow a node that the world has just added.
  NodeLife& add(NodeId id);
  /// Starts a node whose instance has been launched. If it never joins, it is removed at `gives_up_at`.
  void start(NodeId id, std::optional<Failure> join_failure, Duration gives_up_at);
  /// It stops answering, and is taken away once that has been noticed.
  void lose(NodeId id, Eviction eviction);
  /// Terminates it, with whatever is still on it.
  void remove(NodeId id, Eviction eviction);

  NodeLife& operator[](NodeId id) { return lives_[id.index()]; }
  /// Whether it has started, and still answers.
  [[nodiscard]] bool runs_pods(NodeId id) const {
    return cluster_[id].phase == NodePhase::Joined && !world_[id].is_starting && !world_[id].is_lost;
  }
  [[nodiscard]] bool any_starting() const;
  /// Notes that a node has to be replaced. The first cause counts.
  void note_outdated(NodeId id, const std::string& cause);
  [[nodiscard]] bool is_outdated(NodeId id);
  /// Notes that a node begins to go, by a drain or at once.
  void note_departure(NodeId id);
  /// How many nodes began to go within a second of their launch.
  [[nodiscard]] std::uint64_t short_lived() const { return short_lived_; }

 private:
  void adopt(NodeId id);
  void open_bill(NodeId id, std::optional<Duration> launched);
  void set_expiry(NodeId id, Time created);
  void register_node(NodeId id);
  Duration time_to_ready();
  void become_ready(NodeId id);
  void finish_starting(NodeId id);
  void repair(NodeId id);
  void watch_for_refusal(NodeId id);

  std::deque<NodeLife> lives_{cluster_.nodes().count};
  std::uint64_t short_lived_ = 0;
};

}  // namespace sim::detail::timed
