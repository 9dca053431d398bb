#pragma once

#include <functional>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "sim/base/dice.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/warnings.hpp"
#include "sim/cloud/machines.hpp"
#include "sim/control/karpenter/provisioner.hpp"
#include "sim/control/scheduler/scheduler.hpp"
#include "sim/control/workloads/reconciler.hpp"
#include "sim/engine/record.hpp"

namespace sim::detail {
namespace optimizer {
struct Seating;
struct Setting;
struct Sites;
}  // namespace optimizer
namespace autoscaler {
class Fleet;
class Loop;
struct Member;
class Templates;
}  // namespace autoscaler
namespace timed {
class World;
}

/// Runs the controllers against each other: plan, launch, register, bind, and plan again. They only decide; every
/// change to the world is made here. The catalog and the options must outlive it.
class Engine {
 public:
  /// Gives the templates of pods that may be made later, once the workloads have their first.
  using Foresight = std::function<std::vector<const Pod*>(Snapshot&, Warnings&)>;

  Engine(Snapshot snapshot, const Catalog& catalog, const Options& options, LaunchFaults faults = {},
         const Foresight& foresee = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Until nothing changes, the controllers repeat themselves, or `Options::rounds` is reached.
  void run();
  /// In place of `run`: the first problem that a packer would get, and how many waiting pods are not in it.
  std::pair<packing::Problem, std::size_t> pose_problem();

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const LaunchFaults& faults() const { return faults_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] const workloads::Population& population() const { return population_; }
  [[nodiscard]] const Ec2& ec2() const { return ec2_; }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }
  [[nodiscard]] bool runs_karpenter() const { return runs_karpenter_; }
  [[nodiscard]] bool scales_groups() const { return scales_groups_; }
  [[nodiscard]] bool autoscales() const { return runs_karpenter_ || scales_groups_; }
  autoscaler::Fleet& fleet() { return *fleet_; }
  autoscaler::Templates& templates() { return *templates_; }
  Symbols& symbols() { return snapshot_.symbols; }
  /// Karpenter's latest decision, or null if it made none.
  karpenter::Provisioner* last_decision() { return decision_.get(); }
  /// The pod that must run before this one is created, or nothing.
  [[nodiscard]] PodId held_back_by(PodId pod) const;
  /// A fresh look at the pools, apart from any decision.
  std::unique_ptr<karpenter::Survey> survey_pools();
  /// Nothing for a node that the catalog has no price for.
  std::optional<HourlyPrice> price_of(NodeId node);
  [[nodiscard]] const Machines& machines() const { return machines_; }
  /// What the optimizer needs, to look at this run's world or at a variant of it.
  optimizer::Setting setting_of(const Cluster& cluster, const Ec2& ec2);

 private:
  friend class ScaleIn;
  friend class timed::World;

  workloads::Population populate();
  std::vector<const Pod*> list_templates(const Foresight& foresee);
  void begin();
  void provision(bool first, std::optional<int> last_round);

  // arrival.cpp: the snapshot as the run finds it.
  void classify_pods();
  void survey_account();
  void bind_new_claims();
  void seat_nominated_pods();

  // scheduling.cpp
  [[nodiscard]] bool is_daemon(PodId pod) const { return cluster_[pod].is_daemon; }
  void start_daemons(std::size_t first_node = 0);
  void schedule(bool include_refused);
  bool offer(scheduler::Scheduler& scheduler, PodId pod);
  void bind(PodId pod, NodeId node);
  void place(PodId pod, NodeId node);
  void evict(PodId pod, PodId preemptor);

  // provisioning.cpp
  [[nodiscard]] std::vector<PodId> unschedulable_pods() const;
  void consult_karpenter(const std::vector<PodId>& pods);
  bool decide(std::optional<int> last_round);
  void launch(const karpenter::Draft& draft);
  NodeId add_launch(Launch launch, Node node);
  Symbol next_node_name(const NodePool& pool);
  bool repeats_itself(std::size_t first_launch);
  void accept_plan(std::size_t first_launch);
  void start_nodes(std::size_t first_launch);
  void finish_snapshot_transitions();

  // growing.cpp
  std::unique_ptr<autoscaler::Loop> consult_autoscaler(std::vector<PodId> pods);
  void grow_groups(const std::vector<PodId>& pods, std::optional<int> last_round);
  void grow(autoscaler::Member& member, const std::vector<PodId>& planned);
  void finish_upcoming_nodes();

  // packing.cpp
  void run_packer(const packing::NamedPacker& packer);
  void prepare_to_pack();
  [[nodiscard]] std::vector<PodId> pods_to_pack() const;
  bool pack(const packing::NamedPacker& packer);
  NodeId open_site(const optimizer::Sites& sites, std::size_t index, std::vector<PodId> planned);
  void carry_out(const optimizer::Sites& sites, const optimizer::Seating& seating);

  Stopwatch stopwatch_;
  Snapshot snapshot_;
  const Catalog& catalog_;
  const Options& options_;
  LaunchFaults faults_;
  bool runs_karpenter_ = false;
  bool scales_groups_ = false;
  Warnings warnings_;
  workloads::Population population_;
  Shapes shapes_;
  Cluster cluster_;
  Dice dice_;
  Ec2 ec2_;
  Machines machines_;
  karpenter::TypeKnowledge knowledge_;
  scheduler::EvictionAllowance allowance_;
  std::unique_ptr<autoscaler::Fleet> fleet_;
  std::unique_ptr<autoscaler::Templates> templates_;

  Record record_;
  std::vector<PodId> queue_;  // may also hold pods that no longer wait
  std::unique_ptr<karpenter::Survey> survey_;
  bool survey_lasts_ = false;  // it serves every pod, and so is refreshed rather than made again
  std::unique_ptr<karpenter::Provisioner> decision_;
  FlatMap<Symbol, int> serials_;
  bool progressed_ = false;  // since the last decision: a pod was placed, or the autoscaler learnt something
  bool retry_ = false;       // a launch failed in a way that the next decision avoids

  Duration elapsed_{};
  int scale_ups_ = 0;  // since nodes last became ready

  struct {
    std::set<std::tuple<const NodePool*, Offer, std::vector<PodId>>> launches;
    int rounds = 0;
  } fruitless_;  // since the last progress
};

}  // namespace sim::detail
