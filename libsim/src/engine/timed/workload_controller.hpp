#pragma once

#include <list>

#include "engine/timed/pods.hpp"

namespace sim::detail::timed {

/// One controller and its pods: a workload, or one run of a CronJob.
struct WorkloadState {
  Workload* workload = nullptr;  ///< Null for a trace, whose rows say what exists.
  Symbol name;
  const PodTemplate* pod_template = nullptr;
  bool exists = false;
  std::int64_t replicas = 0;
  std::vector<PodId> members;  ///< Those that are stopping too, in no order.
  std::int64_t active = 0;     ///< Those that are not.
  std::int64_t outdated = 0;   ///< Those of them that are of an earlier mould.
  std::int64_t serial = 0;
  bool is_due = false;

  /// A StatefulSet's pods that were evicted, until their turn to come back.
  struct Absentee {
    Pod pod;
    ShapeId shape;
    Lineage lineage;
    Pods::Reason reason;
  };
  std::map<std::int64_t, Absentee> absentees;

  std::optional<std::int64_t> completions_left;  ///< Job, like the next.
  std::optional<Delay> run_time;
  std::shared_ptr<WorkloadState*> deadline;  ///< The agenda holds it weakly.
  std::function<void()> on_done;             ///< For a run of a CronJob.
};

/// The workload controllers.
class WorkloadController {
 public:
  explicit WorkloadController(TimedRun& world) : world_(world) {}

  void begin();
  /// Brings the crews that are due a step nearer to what they should be. Returns whether there were any.
  bool reconcile();

  /// Null for a workload that another controls.
  WorkloadState* of(const Workload& workload);
  void scale(WorkloadState& owner, std::int64_t replicas, std::string_view by);
  /// `pod_template` is null if the template stays.
  void apply(WorkloadState& owner, const Workload& version, const PodTemplate* pod_template);
  void roll_out(WorkloadState& owner, const PodTemplate& pod_template);
  void dismiss(WorkloadState& owner, const std::string& reason);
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
  /// `age` is for one that runs in the snapshot.
  void note_running(PodId id, std::optional<Duration> age = std::nullopt);
  void note_stopping(PodId id);
  /// For one that was evicted.
  void replace(PodId id);
  void leave(PodId id, NodeId node);

 private:
  void mark(WorkloadState& owner);
  void open(WorkloadState& owner);
  void set_deadline(WorkloadState& owner, Duration left);
  void reconcile(WorkloadState& owner);
  void create_pod(WorkloadState& owner, std::string name = {}, NodeId own_node = {});
  void bring_back(WorkloadState::Absentee absentee);
  [[nodiscard]] WorkloadState::Absentee absentee_of(PodId id) const;
  void complete(PodId id);
  void list_daemons();

  // rollouts.cpp
  [[nodiscard]] bool is_available(const WorkloadState& owner, PodId id) const;
  [[nodiscard]] std::vector<PodId> active_pods(const WorkloadState& owner, bool outdated) const;
  void delete_surplus(const WorkloadState& owner, bool outdated, std::int64_t count, const std::string& reason);
  void resize(WorkloadState& owner, std::int64_t wanted);
  void roll_deployment(WorkloadState& owner);
  void roll_daemons(WorkloadState& owner);
  void order_ordinals(WorkloadState& owner);
  bool fill_ordinals(WorkloadState& owner, const std::map<std::int64_t, PodId>& pods);

  TimedRun& world_;
  std::list<WorkloadState> states_;
  std::map<const Workload*, WorkloadState*> by_workload_;
  std::vector<WorkloadState*> daemon_sets_;
  std::vector<WorkloadState*> due_;
};

}  // namespace sim::detail::timed
