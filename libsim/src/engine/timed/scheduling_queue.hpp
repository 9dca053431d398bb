#pragma once

#include "sim/detail/scheduler/scheduler.hpp"

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// kube-scheduler's queue. A new pod is offered at once. One that was refused is offered again when a node or a pod
/// has changed, and its back-off is over.
class SchedulingQueue {
 public:
  explicit SchedulingQueue(TimedRun& world);

  void add(PodId id);
  /// A pod has left a node, or begun to.
  void note_room() { may_help_ = true; }
  /// Returns whether it offered any pod.
  bool serve();
  /// Gives the refused pods their turn now, if one is owed, so that an autoscaler sees none that has a place.
  void catch_up();

  /// The pods that an autoscaler sees, in the order of their ids.
  std::vector<PodId> unschedulable();
  /// Of the pods that an autoscaler expects on Ready nodes, those that have been refused there for good.
  std::vector<PodId> still_refused(std::vector<PodId> ids);
  [[nodiscard]] bool has_refused() const { return !refused_.empty(); }
  /// Grows with each pod that is refused for the first time.
  [[nodiscard]] std::uint64_t refusals() const { return refusals_; }

 private:
  void offer_all(std::vector<PodId> ids);
  bool offer(PodId id);
  void refuse(PodId id);
  void preempt(PodId id, std::span<const PodId> victims);

  TimedRun& world_;
  Timer backoff_;
  std::vector<Handle<PodId>> fresh_;
  std::vector<Handle<PodId>> refused_;
  std::optional<scheduler::Scheduler> scheduler_;
  std::uint64_t node_version_ = 0;  // that it was made for
  std::uint64_t retried_nodes_ = 0;
  bool may_help_ = false;
  Duration retry_from_{};
  std::uint64_t refusals_ = 0;
};

}  // namespace sim::detail::timed
