#pragma once

#include "engine/engine.hpp"
#include "engine/timed/budgets.hpp"
#include "engine/timed/cloud_events.hpp"
#include "engine/timed/cron_jobs.hpp"
#include "engine/timed/disruption_loop.hpp"
#include "engine/timed/drains.hpp"
#include "engine/timed/group_loop.hpp"
#include "engine/timed/group_updates.hpp"
#include "engine/timed/nodes.hpp"
#include "engine/timed/provisioning_loop.hpp"
#include "engine/timed/sampler.hpp"
#include "engine/timed/scalers.hpp"
#include "engine/timed/scheduling_queue.hpp"
#include "engine/timed/volumes.hpp"

namespace sim::detail::timed {

/// The clock of `replay`. The controllers decide as in every other run; the parts here give each its turns, and let
/// what it decides take time.
class TimedRun {
 public:
  /// Gives the root causes of pods that the autoscaler's latest decision has no place for.
  using Diagnose = std::function<std::vector<Cause>(const RunView&, std::span<const PodId>)>;

  /// It takes the scenario's snapshot. The rest of the scenario must outlive it, as must the options and the result.
  TimedRun(Scenario& played, Catalog prices, const Options& options, bool keeps_timeline, Replay& result,
           Diagnose diagnosis);
  TimedRun(const TimedRun&) = delete;
  TimedRun& operator=(const TimedRun&) = delete;
  ~TimedRun() = default;

  void run(const std::function<void(Duration, Duration)>& progress);
  /// Keeps a replay without a duration going, for a node that comes or goes at that time, or may.
  void note_activity(Duration time);
  /// Like `note_activity`, for an outdated node. A roll may take weeks, if its budgets open rarely.
  void note_roll(Duration time) { extend(time, std::chrono::weeks(5)); }
  /// Like `note_activity`, for the first time that a pool's budgets may allow consolidation.
  void note_window(Duration time) { extend(time, std::chrono::days(8)); }

  const Scenario& scenario;
  Diagnose diagnose;
  Catalog catalog;  ///< With the spot prices of the moment.
  FutureObjects future;
  Engine engine;
  disruption::Candidates candidates{engine.world.cluster(), catalog, engine.world.instance_types()};

  const Time start = engine.world.snapshot().now;
  EventQueue events;
  Sampler sampler;
  Recorder recorder;
  Budgets budgets{*this};
  Volumes volumes{*this};
  Pods pods{*this};
  SchedulingQueue queue{*this};
  Nodes nodes{*this};
  Drains drains{*this};
  CloudEvents cloud{*this};
  WorkloadController controllers{*this};
  CronJobs cron_jobs{*this};
  Scalers scalers{*this};
  ProvisioningLoop provisioning{*this};
  DisruptionLoop disruption{*this};
  GroupLoop groups{*this};
  GroupUpdates group_updates{*this};

 private:
  void begin();
  void settle();
  void extend(Duration time, Duration longest);

  Replay& result_;
  Duration last_event_;
  Duration end_;
};

/// Puts the scenario's events and traces in the event queue.
void enqueue_scenario(TimedRun& run);
/// The cluster as it is now.
Snapshot take_snapshot(TimedRun& run);

}  // namespace sim::detail::timed
