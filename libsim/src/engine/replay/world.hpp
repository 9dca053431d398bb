#pragma once

#include "sim/engine/engine.hpp"
#include "sim/model/replay.hpp"

#include "engine/replay/budgets.hpp"
#include "engine/replay/chance.hpp"
#include "engine/replay/cloud.hpp"
#include "engine/replay/crews.hpp"
#include "engine/replay/cron_jobs.hpp"
#include "engine/replay/disruption_loop.hpp"
#include "engine/replay/drains.hpp"
#include "engine/replay/group_loop.hpp"
#include "engine/replay/nodes.hpp"
#include "engine/replay/provisioning_loop.hpp"
#include "engine/replay/scalers.hpp"
#include "engine/replay/scheduling_queue.hpp"
#include "engine/replay/volumes.hpp"

namespace sim::detail::timed {

/// Runs an engine on the clock. The controllers decide as they do in any other run; the parts here give each its turns,
/// and let what it decides take time. They reach each other through this.
class World {
 public:
  /// Gives the root causes of pods that the autoscaler's latest decision has no place for.
  using Diagnose = std::function<std::vector<Cause>(Engine&, std::span<const PodId>)>;

  /// It takes the scenario's snapshot. The rest of the scenario must outlive it, like the options and the result.
  World(Scenario& script, Catalog prices, const Options& options, bool keeps_timeline, Replay& result, Diagnose doctor);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() = default;

  void run(const std::function<void(Duration, Duration)>& progress);

  [[nodiscard]] Duration now() const { return agenda.now(); }
  /// Until the scenario first changes anything, the controllers take turns as they do in `consolidate`: each sees the
  /// outcome of what another began, and not the steps on the way.
  [[nodiscard]] bool is_undisturbed() const { return undisturbed_; }
  void disturb() { undisturbed_ = false; }
  /// Whether that holds a controller back now.
  [[nodiscard]] bool awaits_nodes() const { return undisturbed_ && nodes.any_starting(); }
  /// Keeps a replay without a duration going, for a node that comes or goes at that time, or may.
  void note_activity(Duration time);

  /// Karpenter's view of things, brought up to date.
  karpenter::Survey& survey();
  /// The pools or offerings are not what Karpenter last saw. `anew` if the DaemonSets or the classes are not.
  void outdate_survey(bool anew = false);
  /// Grows with each call of that.
  [[nodiscard]] std::uint64_t outlook() const { return outlook_; }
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
  Foresight foresight;
  Engine engine;

  // The engine's state.
  Snapshot& snapshot = engine.snapshot_;
  Cluster& cluster = engine.cluster_;
  Record& record = engine.record_;
  Ec2& ec2 = engine.ec2_;
  Dice& dice = engine.dice_;
  Warnings& warnings = engine.warnings_;
  workloads::Population& population = engine.population_;
  karpenter::TypeKnowledge& knowledge = engine.knowledge_;
  scheduler::EvictionAllowance& allowance = engine.allowance_;
  disruption::Ledger ledger{cluster, catalog, knowledge};

  const Time start = snapshot.now;
  Agenda agenda;
  Chance chance;
  Chronicle chronicle;
  Budgets budgets{*this};
  Volumes volumes{*this};
  Pods pods{*this};
  SchedulingQueue queue{*this};
  Nodes nodes{*this};
  Drains drains{*this};
  Cloud cloud{*this};
  Crews crews{*this};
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
  std::uint64_t outlook_ = 0;
};

// script.cpp
/// Puts the scenario's events and traces on the agenda.
void stage_script(World& world);
std::vector<const Workload*> matching(const Scale& globs, const Snapshot& snapshot);

// final_snapshot.cpp
/// The cluster as it is now.
Snapshot take_snapshot(World& world);

}  // namespace sim::detail::timed
