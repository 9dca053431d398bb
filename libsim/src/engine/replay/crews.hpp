#pragma once

#include <list>

#include "engine/replay/pods.hpp"

namespace sim::detail::timed {

/// One controller and its pods: a workload, or one run of a CronJob.
struct Crew {
  Workload* workload = nullptr;  ///< Null for a trace, whose rows say what exists.
  Symbol name;
  const Mould* mould = nullptr;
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
  std::shared_ptr<Crew*> deadline;  ///< The agenda holds it weakly.
  std::function<void()> on_done;    ///< For a run of a CronJob.
};

/// The workload controllers.
class Crews {
 public:
  explicit Crews(World& world) : world_(world) {}

  void begin();
  /// Brings the crews that are due a step nearer to what they should be. Returns whether there were any.
  bool reconcile();

  /// Null for a workload that another controls.
  Crew* of(const Workload& workload);
  void scale(Crew& crew, std::int64_t replicas, std::string_view by);
  /// `mould` is null if the template stays.
  void apply(Crew& crew, const Workload& version, const Mould* mould);
  void roll_out(Crew& crew, const Mould& mould);
  void dismiss(Crew& crew, const std::string& reason);
  /// Starts a Job that is not in the snapshot's list, from the template of one that is.
  Crew& start_job(Workload& pattern, Symbol name, const Mould& mould, std::function<void()> on_done);
  Crew& start_trace() { return crews_.emplace_back(); }
  /// Gives a node the DaemonSet pods that it lacks.
  void staff(NodeId node);
  /// How long the pods of a Job, or of a CronJob's, run.
  [[nodiscard]] std::optional<Delay> run_time_of(const Workload& job) const;
  [[nodiscard]] const std::list<Crew>& all() const { return crews_; }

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
  void mark(Crew& crew);
  void open(Crew& crew);
  void set_deadline(Crew& crew, Duration left);
  void reconcile(Crew& crew);
  void hire(Crew& crew, std::string name = {}, NodeId own_node = {});
  void bring_back(Crew::Absentee absentee);
  [[nodiscard]] Crew::Absentee absentee_of(PodId id) const;
  void complete(PodId id);
  void list_daemons();

  // rollouts.cpp
  [[nodiscard]] bool is_available(const Crew& crew, PodId id) const;
  [[nodiscard]] std::vector<PodId> active_pods(const Crew& crew, bool outdated) const;
  void shed(const Crew& crew, bool outdated, std::int64_t count, const std::string& reason);
  void resize(Crew& crew, std::int64_t wanted);
  void roll_deployment(Crew& crew);
  void roll_daemons(Crew& crew);
  void order_ordinals(Crew& crew);
  bool fill_ordinals(Crew& crew, const std::map<std::int64_t, PodId>& pods);

  World& world_;
  std::list<Crew> crews_;
  std::map<const Workload*, Crew*> by_workload_;
  std::vector<Crew*> daemon_sets_;
  std::vector<Crew*> due_;
};

}  // namespace sim::detail::timed
