#pragma once

#include "engine/timed/event_queue.hpp"
#include "engine/timed/future_objects.hpp"
#include "engine/timed/recorder.hpp"
#include "engine/world/removal.hpp"
#include "engine/world/world.hpp"

namespace sim::detail::timed {

class TimedRun;

/// Why a pod loses its node, and the fault that is to blame if there is one.
struct Eviction {
  Removal reason = Removal::Deleted;
  FaultId fault;
  Duration longest_grace = Duration::max();  ///< What the eviction allows the pod, if that is less than its own period.
};

/// A part of the timed clock. It decides when the world's steps happen, and reaches the other parts through `run_`.
class Component {
 public:
  explicit Component(TimedRun& run);

 protected:
  [[nodiscard]] Duration now() const { return events_.now(); }
  /// What real clusters leave to chance, such as the phase of a loop: below `most` with a seed, and zero without.
  Duration jitter(Duration most);

  /// Runs `task` after a delay, unless the pod or the node is gone by then.
  template <class Key, class Task>
  void later(Key id, Duration delay, Task task) {
    events_.after(delay, [this, subject = world_.handle(id), work = std::move(task)] {
      if (world_.find(subject)) work();
    });
  }
  /// The pods that still exist and have no node.
  [[nodiscard]] std::vector<PodId> still_pending(std::span<const Handle<PodId>> pods) const;

  TimedRun& run_;
  World& world_;
  const Cluster& cluster_;
  const Snapshot& snapshot_;
  const Delays& delays_;
  EventQueue& events_;
  Recorder& recorder_;
};

}  // namespace sim::detail::timed
