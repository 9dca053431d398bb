#pragma once

#include <list>

#include "engine/timed/pods.hpp"
#include "engine/timed/rate_limiter.hpp"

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
  std::int64_t available = 0;
  Duration last_available_at{};        ///< When the latest of its pods became available.
  std::optional<Duration> down_since;  ///< Since when it has wanted pods and had none that is available.
  std::optional<std::size_t> outage;   ///< The place of its longest such time among the result's.
  std::int64_t serial = 0;
  bool is_due = false;
  /// Creations and deletions that wait for the controller's rate limit. It does not look again until all are sent.
  std::list<std::function<void()>> requests;
  bool looks_again = false;  ///< It is due once `requests` is empty.

  /// A StatefulSet's evicted pods by their ordinals, until their turn to be created again.
  std::map<std::int64_t, PodReplacement> evicted;

  // For a Job.
  std::optional<std::int64_t> completions_left;
  std::optional<Delay> run_time;
  std::int64_t failures = 0;  ///< How many of its pods have been evicted.
  std::int64_t failures_in_a_row = 0;
  std::int64_t backing_off = 0;          ///< How many replacements wait for the end of a back-off.
  std::shared_ptr<WorkloadState*> self;  ///< The event queue holds it weakly, since a run of a CronJob is forgotten.
  std::function<void()> on_done;         ///< For a run of a CronJob.
};

/// The most pods that a controller creates or deletes before it looks at a workload again.
inline constexpr std::int64_t most_pods_per_sync = 500;

/// The workload controllers.
class WorkloadController : Component {
 public:
  using Component::Component;

  void begin();
  /// Once the workloads have the snapshot's pods.
  void take_stock();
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
  [[nodiscard]] const std::list<WorkloadState>& all() const { return states_; }

  // What happens to pods.
  Lineage lineage_of(const Pod& pod);
  void join(PodId id);
  /// `age` is given for a pod that runs in the snapshot.
  void note_running(PodId id, std::optional<Duration> age = std::nullopt);
  void note_stopping(PodId id);
  /// Creates the replacement of an evicted pod.
  void replace(PodId id);
  void leave(PodId id);

 private:
  void mark(WorkloadState& owner);
  void open(WorkloadState& owner);
  void reconcile(WorkloadState& owner);
  void check_size() const;
  void add_replicas(WorkloadState& owner, std::int64_t count);
  void create_pod(WorkloadState& owner, Pod pod, NodeId own_node = {});
  [[nodiscard]] PodReplacement replacement_for(PodId id) const;
  void create_replacement(PodReplacement replacement);
  void list_daemons();

  // jobs.cpp
  void list_finished_jobs();
  [[nodiscard]] const Workload* pattern_of(const WorkloadState& owner) const;
  [[nodiscard]] std::optional<Delay> run_time_of(const Workload& job, const Workload* pattern) const;
  void open_job(WorkloadState& owner);
  void later_in_job(WorkloadState& owner, Duration delay, std::function<void(WorkloadState&)> task);
  void sync_job(WorkloadState& owner);
  void complete(PodId id);
  void end_job(WorkloadState& owner, Removal reason);
  void note_failure(WorkloadState& owner, PodId id);

  // requests.cpp
  /// The client of one kind's controller. The workloads that have requests take turns.
  struct Client {
    RateLimiter limiter;
    std::deque<WorkloadState*> waiting;
  };
  Client& client_of(const WorkloadState& owner);
  void send(WorkloadState& owner, std::function<void()> request);
  void send_waiting(Client& client);
  void delete_pod(WorkloadState& owner, PodId id, Removal reason);

  // rollouts.cpp
  enum class Revision : std::uint8_t { Old, Current };
  [[nodiscard]] Revision revision_of(PodId id) const;
  [[nodiscard]] bool is_available(const WorkloadState& owner, PodId id) const;
  /// Returns how many pods it deletes.
  std::int64_t delete_surplus(WorkloadState& owner, Revision revision, std::int64_t count, Removal reason);
  void resize(WorkloadState& owner, std::int64_t wanted);
  void roll_deployment(WorkloadState& owner);
  void roll_daemons(WorkloadState& owner);
  void roll_stateful_set(WorkloadState& owner);
  void create_ordinal(WorkloadState& owner, std::int64_t ordinal);

  std::list<WorkloadState> states_;
  std::map<const Workload*, WorkloadState*> by_workload_;
  std::vector<WorkloadState*> daemon_sets_;
  std::vector<WorkloadState*> due_;
  std::map<WorkloadKind, Client> clients_;
  bool take_turns_ = false;  // several workloads are synced at once, so their requests alternate from the first
  // How long the pods of the snapshot's finished Jobs ran.
  std::map<std::pair<Symbol, Symbol>, std::vector<Duration>> run_times_by_owner_;
  std::map<const PodSpec*, std::vector<Duration>> run_times_by_spec_;
};

}  // namespace sim::detail::timed
