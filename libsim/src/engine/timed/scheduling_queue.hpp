#pragma once

#include "engine/runners/scheduler_runner.hpp"
#include "engine/timed/component.hpp"
#include "engine/timed/rate_limiter.hpp"

namespace sim::detail::timed {

/// kube-scheduler's queue. A new pod is offered at once. A pod that was refused is offered again when a node or a pod
/// has changed, and its back-off is over.
class SchedulingQueue : Component {
 public:
  using Component::Component;

  void add(PodId id) { push(id); }
  /// A pod has left a node, or begun to.
  void note_room() { may_help_ = true; }
  /// A node has registered or become Ready.
  void note_new_node() { has_new_node_ = true; }

  /// Returns whether it offered any pod.
  bool serve();
  /// Gives the refused pods their turn now, if they are owed one, so that an autoscaler sees no pod that has a place.
  void catch_up();

  /// The pods that an autoscaler sees, in the order of their ids.
  std::vector<PodId> unschedulable();
  [[nodiscard]] bool has_refused() const { return !refused_.empty() || !dependents_.empty(); }
  /// Grows with each pod that is refused for the first time.
  [[nodiscard]] std::uint64_t refusals() const { return refusals_; }
  /// When it last tried the refused pods on a new node. That changes the status of those that it refuses again.
  [[nodiscard]] Duration retried_at() const { return retried_at_; }

 private:
  struct Entry {
    /// A DaemonSet's pod comes first, as it is there before the node is ready for any other. Then come the priority,
    /// the time of its turn and that of its creation.
    std::tuple<bool, std::int64_t, Duration, Time, std::uint64_t> rank;
    Handle<PodId> pod;
  };

  void push(PodId id);
  void retry(std::vector<Handle<PodId>>& pods);
  void offer_pods();
  void spend_time_on_refusal(PodId id);
  bool offer(SchedulerRunner& scheduler, PodId id);
  void note_first_refusal(PodId id);
  void preempt(PodId id, std::span<const PodId> victims);

  Timer backoff_{events_, [] {}};
  std::vector<Entry> active_;  // a heap
  std::vector<Handle<PodId>> refused_;
  std::vector<Handle<PodId>> dependents_;  // refused in this pass, and with rules about other pods
  RateLimiter requests_{delays_.scheduler_request, 100};
  std::uint64_t pushed_ = 0;
  bool has_placed_ = false;  // in this pass
  bool is_catching_up_ = false;
  std::unique_ptr<SchedulerRunner> scheduler_;
  std::uint64_t node_version_ = cluster_.node_version();  // at the latest `serve`
  bool may_help_ = false;
  bool has_new_node_ = false;
  Duration retry_from_{};
  Duration busy_until_{};
  Duration retried_at_{};
  std::uint64_t refusals_ = 0;
};

}  // namespace sim::detail::timed
