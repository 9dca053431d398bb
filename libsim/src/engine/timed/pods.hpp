#pragma once

#include <deque>
#include <memory>

#include "engine/timed/component.hpp"

namespace sim::detail::timed {

struct WorkloadState;

/// Where a pod belongs. Its replacement inherits this.
struct Lineage {
  WorkloadState* owner = nullptr;
  const PodTemplate* pod_template = nullptr;  ///< Null for a pod of a revision before the start.
  std::shared_ptr<Handle<PodId>> tracker;     ///< Kept pointing at the latest replacement.
  std::uint32_t replacements = 0;
};

/// The times in a pod's life, and why it waits.
struct PodLife {
  Lineage lineage;
  std::size_t place = 0;  ///< In `WorkloadState::members`.
  Duration born{};
  Duration available_at = Duration::max();
  Duration refused_at{};  ///< For the first time.
  Duration last_refused_at{};
  int refusals = 0;
  std::optional<std::uint64_t> refused_version;  ///< Of the cluster's nodes, at its latest refusal.
  Duration starts_after{};
  std::optional<Duration> diagnosed_at;
  std::optional<Failure> blame;
  /// The eviction of the pod that this one replaces, or of this one once it is evicted.
  std::optional<Eviction> eviction;
  Recorder::Text name = 0;
  bool is_from_snapshot = false;
  bool is_waiting = false;  ///< It has yet to run.
  bool counts_as_pending = false;
  bool is_binding = false;  ///< kube-scheduler has chosen its node, and has yet to write that down.
  bool returns = false;     ///< It is created again under its name once it is gone.
};

/// Paces the life of pods, from their creation to the end of their grace period.
class Pods : Component {
 public:
  using Component::Component;

  /// Takes over the snapshot's pods.
  void adopt();
  /// `own_node` is for a DaemonSet's pod.
  PodId create(Pod pod, ShapeId shape, const Lineage& lineage, NodeId own_node = {});
  /// kube-scheduler counts the pod on its node at once, and can write the binding from `written` on.
  void bind(PodId id, NodeId node, Duration written);
  /// For a pod that has a node, once something that it may have waited for has changed.
  void try_to_start(PodId id);
  /// A node stops answering, and its pods with it.
  void lose_with(NodeId node);

  /// Its controller deletes it. It stops within its grace period, or at once if it has completed.
  void stop(PodId id, Removal reason);
  /// A drain, a preemption or a taint deletes it, and its controller replaces it.
  void evict(PodId id, Eviction eviction);
  /// A user deletes it, which does not count as an eviction. Its controller replaces it.
  void dismiss(PodId id) { displace(id, Happening::PodRemoved, {}); }
  /// Ends its grace period now.
  void remove(PodId id);
  /// How long it takes to stop, drawn anew, if it is given no more than `longest`.
  Duration time_to_stop(PodId id, Duration longest = Duration::max());
  /// Has the pod evicted when it no longer tolerates a NoExecute taint of its node.
  void heed_taints(PodId id);

  // waits.cpp
  /// Notes why a pod waits. A failure that names a fault is not replaced by one that does not.
  void blame(PodId id, Failure failure);
  /// Records where an autoscaler expects pods. Returns those that kube-scheduler has refused there for good.
  std::vector<PodId> nominate(std::span<const std::pair<PodId, NodeId>> nominations);
  /// Finds the root causes of those pods that have not been diagnosed lately.
  void diagnose(std::span<const PodId> ids);
  /// Notes a loop if a node is launched for pods that scale-in has evicted.
  void note_launch_for(std::span<const PodId> ids);
  /// Ends the waits that still go on, and returns the pods that are Pending.
  std::vector<PendingPod> finish();
  /// The pods of DaemonSets that a running node has no room for.
  [[nodiscard]] std::vector<PendingPod> pending_daemon_pods() const;

  PodLife& operator[](PodId id) { return lives_[id.index()]; }
  /// How many pods are starting or stopping.
  [[nodiscard]] std::int64_t in_transit() const { return in_transit_; }

 private:
  /// Whether its waits and evictions count. Those of DaemonSets and of spare room do not.
  [[nodiscard]] bool is_counted(PodId id) const;
  /// `max()` stands for a pod that is not available.
  void set_available(PodId id, Duration since);
  void adopt(PodId id);
  void enrol(PodId id);
  void submit(PodId id);
  void count(PodId id, std::int64_t change);
  template <class Change>
  void change_phase(PodId id, Change change);
  void set_pending(PodId id, bool pending);
  void finish_binding(PodId id);
  void note_pod_event(PodId id);
  void run(PodId id);
  void displace(PodId id, Happening kind, Eviction eviction);
  void begin_stop(PodId id, Happening kind, Removal reason, Duration grace);
  void retry_held();
  void end_wait(PodId id, bool ran);
  void note(PodId id, Happening kind, std::string_view detail = {});
  [[nodiscard]] PodRef ref_of(PodId id) const;

  std::deque<PodLife> lives_;
  std::vector<Handle<PodId>> held_;  // by a quota, for an address or for a volume
  bool retries_ = false;
  std::int64_t in_transit_ = 0;
  IdVector<ShapeId, Recorder::Text> workload_texts_;
  std::optional<Symbol> spare_room_ = snapshot_.symbols.find(spare_room_label);
};

}  // namespace sim::detail::timed
