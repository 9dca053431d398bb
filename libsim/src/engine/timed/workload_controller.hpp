#pragma once

#include <list>

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// The pod that a controller will create in place of an evicted one.
struct PodReplacement {
  Pod pod;
  ShapeId shape;
  Lineage lineage;
  std::optional<Eviction> eviction;
};

/// One controller and its pods: a workload, or one run of a CronJob.
struct WorkloadState {
  Workload* workload = nullptr;  ///< Null for a trace, whose rows say what exists.
  Symbol name;
  const PodTemplate* pod_template = nullptr;
  bool exists = false;
  std::int64_t replicas = 0;
  std::vector<PodId> members;  ///< All its pods, in no order.
  std::int64_t active = 0;     ///< How many of them are not terminating.
  std::int64_t outdated = 0;   ///< How many active pods are of an earlier template.
  std::int64_t serial = 0;
  bool is_due = false;

  /// A StatefulSet's evicted pods by their ordinals, until their turn to be created again.
  std::map<std::int64_t, PodReplacement> evicted;

  // For a Job.
  std::optional<std::int64_t> completions_left;
  std::optional<Delay> run_time;
  std::shared_ptr<WorkloadState*> deadline;  ///< The event queue holds it weakly.
  std::function<void()> on_done;             ///< For a run of a CronJob.
};

/// The workload controllers.
class WorkloadController : Component {
 public:
  using Component::Component;

  void begin();
  /// Brings the workloads that are due a step nearer to what they should be. Returns whether there were any.
  bool reconcile();

  /// Null for a workload that another controls.
  WorkloadState* of(const Workload& workload);
  void scale(WorkloadState& owner, std::int64_t replicas, std::string_view by);
  /// `pod_template` is null if the template stays.
  void apply(WorkloadState& owner, const Workload& version, const PodTemplate* pod_template);
  void roll_out(WorkloadState& owner, const PodTemplate& pod_template);
  void dismiss(WorkloadState& owner, Removal reason);
  /// Starts a Job that is not in the snapshot's list, from the template of one that is.
  WorkloadState& start_job(Workload& pattern, Symbol name, const PodTemplate& pod_template,
                           std::function<void()> on_done);
  WorkloadState& start_trace() { return states_.emplace_back(); }
  /// Gives a node the DaemonSet pods that it lacks.
  void sync_daemon_pods(NodeId node);
  /// How long the pods of a Job, or of a CronJob's, run.
  [[nodiscard]] std::optional<Delay> run_time_of(const Workload& job) const;
  [[nodiscard]] const std::list<WorkloadState>& all() const { return states_; }

  // What happens to pods.
  Lineage lineage_of(const Pod& pod);
  void join(PodId id);
  /// `age` is given for a pod that runs in the snapshot.
  void note_running(PodId id, std::optional<Duration> age = std::nullopt);
  void note_stopping(PodId id);
  /// Creates the replacement of an evicted pod.
  void replace(PodId id) { create_replacement(replacement_for(id)); }
  void leave(PodId id);

 private:
  void mark(WorkloadState& owner);
  void open(WorkloadState& owner);
  void set_deadline(WorkloadState& owner, Duration left);
  void reconcile(WorkloadState& owner);
  void check_size() const;
  void add_replica(WorkloadState& owner);
  void create_pod(WorkloadState& owner, Pod pod, NodeId own_node = {});
  [[nodiscard]] PodReplacement replacement_for(PodId id) const;
  void create_replacement(PodReplacement replacement);
  void complete(PodId id);
  void list_daemons();

  // rollouts.cpp
  enum class Revision : std::uint8_t { Old, Current };
  [[nodiscard]] Revision revision_of(PodId id) const;
  [[nodiscard]] bool is_available(const WorkloadState& owner, PodId id) const;
  void delete_surplus(const WorkloadState& owner, Revision revision, std::int64_t count, Removal reason);
  void resize(WorkloadState& owner, std::int64_t wanted);
  void roll_deployment(WorkloadState& owner);
  void roll_daemons(WorkloadState& owner);
  void roll_stateful_set(WorkloadState& owner);
  void create_ordinal(WorkloadState& owner, std::int64_t ordinal);

  std::list<WorkloadState> states_;
  std::map<const Workload*, WorkloadState*> by_workload_;
  std::vector<WorkloadState*> daemon_sets_;
  std::vector<WorkloadState*> due_;
};

}  // namespace sim::detail::timed
