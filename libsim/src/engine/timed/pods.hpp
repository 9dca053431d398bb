#pragma once

#include <deque>
#include <memory>

#include "sim/detail/cluster/ids.hpp"

#include "engine/timed/event_queue.hpp"
#include "engine/timed/future_objects.hpp"
#include "engine/timed/recorder.hpp"

namespace sim::detail::timed {

class TimedRun;
struct WorkloadState;

/// Ids are used again, so that the cost of a step follows the size of the cluster and not its past. One that is kept
/// over time goes with the serial number of what it stood for.
template <class Key>
struct Handle {
  Key id;
  std::uint32_t serial = 0;
};

/// Why something waits, and the fault of the scenario that is behind it, if one is.
struct Blame {
  Cause cause;
  std::string fault;
};

/// Where a pod belongs. Its replacement inherits this.
struct Lineage {
  WorkloadState* owner = nullptr;
  const PodTemplate* pod_template = nullptr;  ///< Null for a pod of a revision before the start.
  std::shared_ptr<Handle<PodId>> tracker;     ///< Kept pointing at the latest replacement.
  std::uint32_t replacements = 0;
};

enum class PodStage : std::uint8_t { Vacant, Pending, Starting, Running, Stopping };

struct PodLife {
  Pod* pod = nullptr;
  std::unique_ptr<Pod> own;  ///< Unless it is the snapshot's.
  std::uint32_t serial = 0;
  PodStage stage = PodStage::Vacant;
  Lineage lineage;
  std::size_t place = 0;  ///< Among its crew's members.
  Duration born{};
  Duration available_at = Duration::max();
  Duration refused_at{};
  Duration starts_after{};
  std::optional<Duration> diagnosed_at;
  std::shared_ptr<const Blame> blame;
  std::shared_ptr<const Blame> displaced_by;  ///< To blame only if no node has room.
  Recorder::Text name = 0;
  bool is_waiting = false;  ///< It has yet to run.
  bool counts_as_pending = false;
  bool is_charged = true;  ///< To its quotas.
  bool has_address = false;
  bool was_consolidated = false;  ///< It replaces a pod that scale-in evicted.
  bool returns = false;           ///< It is created again under its name once it is gone.
};

/// The life of pods, from their creation to the end of their grace period.
class Pods {
 public:
  /// Why a pod loses its node.
  struct Reason {
    std::string word;
    std::shared_ptr<const Blame> blame;
    bool is_scale_in = false;
  };

  explicit Pods(TimedRun& world) : world_(world) {}

  /// Takes over the snapshot's pods.
  void adopt();
  /// `own_node` is for a DaemonSet's pod.
  PodId create(Pod pod, ShapeId shape, const Lineage& lineage, NodeId own_node = {});
  void bind(PodId id, NodeId node);
  /// For a pod that has a node, once something that it may have waited for has changed.
  void try_to_start(PodId id);
  /// Its node no longer answers.
  void lose(PodId id);

  /// Deletes it, within its grace period unless it has finished.
  void stop(PodId id, const std::string& reason, bool has_finished = false);
  /// The same at another's hand, after which its controller replaces it.
  void evict(PodId id, const Reason& reason);
  /// The same at a user's hand, which is no eviction.
  void dismiss(PodId id) { displace(id, Happening::PodRemoved, {"Deleted"}); }
  /// Ends its grace period now.
  void remove(PodId id);
  /// How long it takes to stop, drawn anew.
  Duration time_to_stop(PodId id);

  // waits.cpp
  /// One that names a fault is not replaced by one that does not.
  void blame(PodId id, std::shared_ptr<const Blame> blame);
  /// Blames those of the pods that have not been diagnosed lately.
  void diagnose(std::span<const PodId> ids);
  /// Ends the waits that still go on, and returns the pods that are Pending.
  std::vector<PendingPod> finish();

  PodLife& operator[](PodId id) { return lives_[id.index()]; }
  [[nodiscard]] Handle<PodId> handle(PodId id) const { return {id, lives_[id.index()].serial}; }
  /// Nothing if it is gone.
  [[nodiscard]] PodId find(Handle<PodId> handle) const {
    return handle.id && lives_[handle.id.index()].serial == handle.serial ? handle.id : PodId{};
  }
  [[nodiscard]] std::vector<PodId> all_found(std::span<const Handle<PodId>> handles) const;
  /// Those that have no node yet.
  [[nodiscard]] std::vector<PodId> still_pending(std::span<const Handle<PodId>> handles) const;
  [[nodiscard]] std::size_t in_transit() const { return in_transit_; }

 private:
  void adopt(PodId id);
  void enrol(PodId id);
  void submit(PodId id);
  void set_stage(PodId id, PodStage stage);
  void set_pending(PodId id, bool pending);
  void run(PodId id);
  void displace(PodId id, Happening kind, const Reason& reason);
  void begin_stop(PodId id, Happening kind, const std::string& reason, Duration grace);
  void vacate(PodId id);
  void retry_held();
  void end_wait(PodId id, bool ran);
  void note(PodId id, Happening kind, const std::string& detail = {});
  [[nodiscard]] PodRef ref_of(PodId id) const;

  TimedRun& world_;
  std::deque<PodLife> lives_;
  std::vector<PodId> vacant_;
  std::vector<Handle<PodId>> held_;  // by a quota, for an address or for a volume
  bool retries_ = false;
  std::size_t in_transit_ = 0;
  IdVector<ShapeId, Recorder::Text> workload_texts_;
};

}  // namespace sim::detail::timed
