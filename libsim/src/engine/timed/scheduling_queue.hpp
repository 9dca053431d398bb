#pragma once

#include "engine/runners/scheduler_runner.hpp"
#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// kube-scheduler's queue. A new pod is offered at once. A pod that was refused is offered again when a node or a pod
/// has changed, and its back-off is over.
class SchedulingQueue : Component {
 public:
  using Component::Component;

  void add(PodId id) { active_.push_back(world_.handle(id)); }
  /// A pod has left a node, or begun to.
  void note_room() { may_help_ = true; }
  /// Returns whether it offered any pod.
  bool serve();
  /// Gives the refused pods their turn now, if they are owed one, so that an autoscaler sees no pod that has a place.
  void catch_up();

  /// The pods that an autoscaler sees, in the order of their ids.
  std::vector<PodId> unschedulable();
  [[nodiscard]] bool has_refused() const { return !refused_.empty(); }
  /// Grows with each pod that is refused for the first time.
  [[nodiscard]] std::uint64_t refusals() const { return refusals_; }

 private:
  void offer_all(std::vector<PodId> ids);
  bool offer(SchedulerRunner& scheduler, PodId id);
  void note_first_refusal(PodId id);
  void preempt(PodId id, std::span<const PodId> victims);

  Timer backoff_{events_, [] {}};
  std::vector<Handle<PodId>> active_;
  std::vector<Handle<PodId>> refused_;
  std::unique_ptr<SchedulerRunner> scheduler_;
  std::uint64_t node_version_ = cluster_.node_version();  // at the latest `serve`
  bool may_help_ = false;
  Duration retry_from_{};
  std::uint64_t refusals_ = 0;
};

}  // namespace sim::detail::timed
