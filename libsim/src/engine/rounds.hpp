#pragma once

#include <functional>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "sim/base/stopwatch.hpp"
#include "sim/base/tie_breaker.hpp"
#include "sim/base/warnings.hpp"
#include "sim/detail/cloud/observed_capacity.hpp"
#include "sim/detail/karpenter/provisioner.hpp"
#include "sim/detail/scheduler/scheduler.hpp"
#include "sim/detail/workloads/reconciler.hpp"

#include "engine/run_view.hpp"

namespace sim::detail {
namespace optimizer {
struct Assignment;
struct PlanningContext;
struct BinOptions;
}  // namespace optimizer
namespace autoscaler {
class AutoScalingGroups;
class Loop;
struct GroupState;
class Templates;
}  // namespace autoscaler
namespace timed {
class TimedRun;
}

/// Runs the controllers against each other: plan, launch, register, bind, and plan again. They only decide; every
/// change to the world is made here. The catalog and the options must outlive it.
class Rounds {
 public:
  /// Gives the templates of pods that may be made later, once the workloads have their first.
  using Foresight = std::function<std::vector<const Pod*>(Snapshot&, Warnings&)>;

  Rounds(Snapshot snapshot, const Catalog& catalog, const Options& options, LaunchFaults faults = {},
         const Foresight& foresee = {});
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  ~Rounds();

  /// Until nothing changes, the controllers repeat themselves, or `Options::rounds` is reached.
  void run();
  /// In place of `run`: the first problem that a packer would get, and how many waiting pods are not in it.
  std::pair<packing::Problem, std::size_t> pose_problem();

  [[nodiscard]] const RunView& view() const { return view_; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const LaunchFaults& faults() const { return faults_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const RunLog& record() const { return record_; }
  [[nodiscard]] const workloads::Population& population() const { return population_; }
  [[nodiscard]] const Ec2& ec2() const { return ec2_; }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }
  [[nodiscard]] bool runs_karpenter() const { return runs_karpenter_; }
  [[nodiscard]] bool scales_groups() const { return scales_groups_; }
  [[nodiscard]] bool autoscales() const { return runs_karpenter_ || scales_groups_; }
  autoscaler::AutoScalingGroups& groups() { return *groups_; }
  autoscaler::Templates& templates() { return *templates_; }
  Symbols& symbols() { return snapshot_.symbols; }
  /// Karpenter's latest decision, or null if it made none.
  karpenter::Provisioner* last_decision() { return decision_.get(); }
  /// The pod that must run before this one is created, or nothing.
  [[nodiscard]] PodId held_back_by(PodId pod) const;
  /// A fresh look at the pools, apart from any decision.
  std::unique_ptr<karpenter::ClusterState> fresh_cluster_state();
  /// Nothing for a node that the catalog has no price for.
  std::optional<HourlyPrice> price_of(NodeId node);
  [[nodiscard]] const ObservedCapacity& observed_capacity() const { return observed_capacity_; }
  /// What the optimizer needs, to look at this run's world or at a variant of it.
  optimizer::PlanningContext planning_context(const Cluster& cluster, const Ec2& ec2);

 private:
  friend class ScaleIn;
  friend class timed::TimedRun;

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
  void launch(const karpenter::PlannedNodeClaim& node_claim);
  NodeId add_launch(Launch launch, Node node);
  Symbol next_node_name(const NodePool& pool);
  bool repeats_itself(std::size_t first_launch);
  void accept_plan(std::size_t first_launch);
  void start_nodes(std::size_t first_launch);
  void finish_snapshot_transitions();

  // growing.cpp
  std::unique_ptr<autoscaler::Loop> consult_autoscaler(std::vector<PodId> pods);
  void grow_groups(const std::vector<PodId>& pods, std::optional<int> last_round);
  void grow(autoscaler::GroupState& member, const std::vector<PodId>& planned);
  void finish_upcoming_nodes();

  // packing.cpp
  void run_packer(const packing::NamedPacker& packer);
  void prepare_to_pack();
  [[nodiscard]] std::vector<PodId> pods_to_pack() const;
  bool pack(const packing::NamedPacker& packer);
  NodeId launch_bin(const optimizer::BinOptions& bin_options, std::size_t index, std::vector<PodId> planned);
  void carry_out(const optimizer::BinOptions& bin_options, const optimizer::Assignment& assignment);

  RunView view_{*this};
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
  TieBreaker tie_breaker_;
  Ec2 ec2_;
  ObservedCapacity observed_capacity_;
  karpenter::InstanceTypeProvider instance_types_;
  scheduler::EvictionAllowance allowance_;
  std::unique_ptr<autoscaler::AutoScalingGroups> groups_;
  std::unique_ptr<autoscaler::Templates> templates_;

  RunLog record_;
  std::vector<PodId> queue_;  // may also hold pods that no longer wait
  std::unique_ptr<karpenter::ClusterState> cluster_state_;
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
