#pragma once

#include "sim/model/replay.hpp"

#include "engine/rounds.hpp"
#include "engine/timed/budgets.hpp"
#include "engine/timed/cloud.hpp"
#include "engine/timed/cron_jobs.hpp"
#include "engine/timed/disruption_loop.hpp"
#include "engine/timed/drains.hpp"
#include "engine/timed/group_loop.hpp"
#include "engine/timed/nodes.hpp"
#include "engine/timed/provisioning_loop.hpp"
#include "engine/timed/sampler.hpp"
#include "engine/timed/scalers.hpp"
#include "engine/timed/scheduling_queue.hpp"
#include "engine/timed/volumes.hpp"
#include "engine/timed/workload_controller.hpp"

namespace sim::detail::timed {

/// Runs an engine on the clock. The controllers decide as they do in any other run; the parts here give each its turns,
/// and let what it decides take time. They reach each other through this.
class TimedRun {
 public:
  /// Gives the root causes of pods that the autoscaler's latest decision has no place for.
  using Diagnose = std::function<std::vector<Cause>(const RunView&, std::span<const PodId>)>;

  /// It takes the scenario's snapshot. The rest of the scenario must outlive it, like the options and the result.
  TimedRun(Scenario& script, Catalog prices, const Options& options, bool keeps_timeline, Replay& result,
           Diagnose doctor);
  TimedRun(const TimedRun&) = delete;
  TimedRun& operator=(const TimedRun&) = delete;
  ~TimedRun() = default;

  void run(const std::function<void(Duration, Duration)>& progress);

  [[nodiscard]] Duration now() const { return events.now(); }
  /// Until the scenario first changes anything, the controllers take turns as they do in `consolidate`: each sees the
  /// outcome of what another began, and not the steps on the way.
  [[nodiscard]] bool is_undisturbed() const { return undisturbed_; }
  void disturb() { undisturbed_ = false; }
  /// Whether that holds a controller back now.
  [[nodiscard]] bool awaits_nodes() const { return undisturbed_ && nodes.any_starting(); }
  /// Keeps a replay without a duration going, for a node that comes or goes at that time, or may.
  void note_activity(Duration time);

  /// Karpenter's view of things, brought up to date.
  karpenter::ClusterState& cluster_state();
  /// The pools or offerings are not what Karpenter last saw. `anew` if the DaemonSets or the classes are not.
  void outdate_survey(bool anew = false);
  /// Grows with each call of that.
  [[nodiscard]] std::uint64_t offerings_version() const { return offerings_version_; }
  /// The next decision goes by new prices, but they are no reason for one.
  void note_prices() { survey_is_stale_ = true; }
  /// Makes one decision of Karpenter's, which lasts while `use` runs.
  void consult_karpenter(std::span<const PodId> moving, std::span<const NodeId> absent,
                         const std::function<void(const karpenter::Provisioner&)>& use);
  std::unique_ptr<autoscaler::Loop> consult_autoscaler(std::vector<PodId> pending);
  Symbol next_node_name(const NodePool& pool) { return engine.next_node_name(pool); }

  const Scenario& scenario;
  const Delays& delays;
  Diagnose diagnose;
  Catalog catalog;  ///< With the spot prices of the moment.
  FutureObjects future;
  Rounds engine;

  // The engine's state.
  Snapshot& snapshot = engine.snapshot_;
  Cluster& cluster = engine.cluster_;
  RunLog& record = engine.record_;
  Ec2& ec2 = engine.ec2_;
  TieBreaker& tie_breaker = engine.tie_breaker_;
  Warnings& warnings = engine.warnings_;
  workloads::Population& population = engine.population_;
  karpenter::InstanceTypeProvider& instance_types = engine.instance_types_;
  scheduler::EvictionAllowance& allowance = engine.allowance_;
  disruption::Candidates candidates{cluster, catalog, instance_types};

  const Time start = snapshot.now;
  EventQueue events;
  Sampler sampler;
  Recorder recorder;
  Budgets budgets{*this};
  Volumes volumes{*this};
  Pods pods{*this};
  SchedulingQueue queue{*this};
  Nodes nodes{*this};
  Drains drains{*this};
  Cloud cloud{*this};
  WorkloadController controllers{*this};
  CronJobs cron_jobs{*this};
  Scalers scalers{*this};
  ProvisioningLoop provisioning{*this};
  DisruptionLoop disruption{*this};
  GroupLoop groups{*this};

 private:
  void begin();
  void settle();

  Replay& result_;
  Duration last_event_;
  Duration end_;
  bool undisturbed_ = true;
  bool survey_is_stale_ = false;
  std::uint64_t offerings_version_ = 0;
};

// script.cpp
/// Puts the scenario's events and traces on the agenda.
void stage_script(TimedRun& world);
std::vector<const Workload*> matching(const Scale& globs, const Snapshot& snapshot);

// final_snapshot.cpp
/// The cluster as it is now.
Snapshot take_snapshot(TimedRun& world);

}  // namespace sim::detail::timed
