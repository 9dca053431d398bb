#pragma once

#include "sim/base/warnings.hpp"
#include "sim/detail/cloud/billing.hpp"
#include "sim/detail/karpenter/instance_type_provider.hpp"
#include "sim/detail/scheduler/preemption.hpp"
#include "sim/detail/workloads/population.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "control/cluster_autoscaler/discovery.hpp"
#include "control/optimizer/planning_context.hpp"
#include "engine/world/faults.hpp"
#include "engine/world/records.hpp"

namespace sim::detail {

/// What Karpenter or a packer asks EC2 Fleet for.
struct LaunchRequest {
  const NodePool* pool = nullptr;
  TypeTable* table = nullptr;
  std::vector<Offer> options;                                      ///< Best first.
  std::function<Node(Symbol name, const Offer& offer)> make_node;  ///< What the instance becomes once it is Ready.
  Symbol name;                                                     ///< If it is empty, the next free name is taken.
};

/// EC2's answer: a node and the offer that was granted, or a failure.
struct LaunchResult {
  NodeId node;
  Offer offer;
  std::optional<Failure> failure;
  bool is_denied = false;  ///< A fault refused the request, so no other offering would have done better.
};

/// An instance type, by its place in the catalog, in one zone and capacity type.
struct OfferingKey {
  Symbol capacity_type;
  Symbol zone;
  std::size_t type = 0;
};

struct WorldSetup {
  std::vector<Fault> faults;  ///< In force from the start. Their ids are their places in this list.
  std::int64_t most_nodes = max_nodes;
  workloads::Replicas replicas = workloads::Replicas::Reconcile;
  /// Returns the templates of the pods that may be created later. It is called once the workloads have their first
  /// pods.
  std::function<std::vector<const Pod*>(Snapshot&, Warnings&)> future_templates;
};

/// The state of a run, and the only code that creates, binds, evicts, launches and terminates. The controllers read it
/// and decide, and a clock says when each step happens. The catalog and the options must outlive it.
class World {
 public:
  World(Snapshot snapshot, const Catalog& catalog, const Options& options, const WorldSetup& setup = {});
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() = default;

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Ec2& ec2() const { return ec2_; }
  [[nodiscard]] const ObservedCapacity& observed_capacity() const { return observed_capacity_; }
  [[nodiscard]] const workloads::Population& population() const { return population_; }
  [[nodiscard]] bool runs_karpenter() const { return autoscalers_.karpenter; }
  [[nodiscard]] bool scales_groups() const { return autoscalers_.cluster_autoscaler; }
  [[nodiscard]] bool autoscales() const { return runs_karpenter() || scales_groups(); }

  [[nodiscard]] std::int64_t pod_count() const { return std::ssize(pods_) - std::ssize(vacant_pods_); }
  const PodRecord& operator[](PodId id) const { return pods_[id]; }
  const NodeRecord& operator[](NodeId id) const { return nodes_[id]; }
  template <class Key>
  [[nodiscard]] Handle<Key> handle(Key id) const {
    return {id, (*this)[id].serial};
  }
  /// The id of the pod or node, or no id if it is gone.
  template <class Key>
  [[nodiscard]] Key find(Handle<Key> handle) const {
    return handle.id && (*this)[handle.id].serial == handle.serial ? handle.id : Key{};
  }

  // Parts that hold no pod and no node, and that their controllers change.
  Symbols& symbols() { return snapshot_.symbols; }
  Warnings& warnings() { return warnings_; }
  TieBreaker& tie_breaker() { return tie_breaker_; }
  Faults& faults() { return faults_; }
  karpenter::InstanceTypeProvider& instance_types() { return instance_types_; }
  autoscaler::AutoScalingGroups& groups() { return groups_; }
  scheduler::EvictionAllowance& allowance() { return allowance_; }
  std::vector<Workload>& workloads() { return snapshot_.workloads; }
  NodeGroup& node_group(Symbol name) { return *find_named(snapshot_.node_groups, name); }
  std::vector<DisruptionBudget>& disruption_budgets() { return snapshot_.disruption_budgets; }
  void set_time(Time now) { snapshot_.now = now; }

  // Pods, in pods.cpp. A new pod is Pending or Blocked. `own_node` is for the pod of a DaemonSet.
  PodId create_pod(Pod pod, ShapeId shape, std::optional<Cause> refusal, NodeId own_node = {});
  /// Creates the pod of `population().daemons[daemon]` on a node, without a copy or a name of its own.
  PodId create_daemon_pod(std::size_t daemon, NodeId node);
  /// The places in `population().daemons` of the DaemonSets that should have a pod on the node, and have none.
  [[nodiscard]] std::vector<std::size_t> missing_daemons(NodeId node) const;
  /// Tries again to create a pod that a ResourceQuota has refused.
  void retry_admission(PodId id);
  /// The pod that must run before a StatefulSet creates this one, if there is one.
  [[nodiscard]] PodId held_back_by(PodId id) const;

  /// Records kube-scheduler's refusal. Only a pod's first `rejection` is kept.
  void mark_unschedulable(PodId id, std::shared_ptr<const scheduler::Rejection> rejection);
  /// Gives kube-scheduler another look at a pod before the autoscalers see it.
  void clear_unschedulable(PodId id) { pods_[id].refused = false; }
  /// Records where an autoscaler expects a Pending pod, or why it has no node for it.
  void nominate(PodId id, NodeId node) { pods_[id].node = node; }
  void set_failure(PodId id, std::optional<Failure> failure) { pods_[id].failure = std::move(failure); }

  void bind(PodId id, NodeId node);
  /// Records a pod as bound on the autoscaler's word, though it takes no room on the node.
  void assume(PodId id, NodeId node);
  /// Gives a pod that has a node its address. Returns false if the subnet has none left.
  bool take_address(PodId id);
  /// Takes the addresses that the DaemonSet pods of a node would take.
  void reserve_daemon_addresses(NodeId node);
  void block(PodId id, Cause cause);
  void mark_running(PodId id);
  /// Takes a pod of the snapshot to be running, with the status that it has there.
  void assume_running(PodId id) { pods_[id].phase = PodPhase::Running; }
  void begin_termination(PodId id);
  /// Replaces a pod at once: it loses its node, and its id stands for its Pending replacement.
  void recreate(PodId id);
  void delete_pod(PodId id);
  /// Lets a new pod or node have the id of one that is gone, so that a long run costs no more than its cluster.
  void recycle(PodId id);
  void recycle(NodeId id);

  /// Creates a claim unless it exists. Returns why the API server refuses it, if it does.
  std::optional<Cause> create_claim(Claim claim);
  void delete_claim(ClaimId id);
  /// Binds the claims that came as manifests and do not wait for a pod.
  void bind_new_claims();

  // Launches, in launches.cpp.
  Symbol next_node_name(Symbol pool);
  LaunchResult launch(const LaunchRequest& request);
  /// A node that a group has been asked for. It has only a name until `launch` gives it an instance.
  NodeId request_node(const autoscaler::GroupState& group);
  /// EC2 Auto Scaling launches one instance, for the node `requested` or else for a new one.
  LaunchResult launch(autoscaler::GroupState& group, NodeId requested = {});
  /// Sets or clears the mark by which Karpenter avoids offerings that have failed.
  void set_avoided(std::span<const OfferingKey> offerings, bool is_avoided);
  /// Marks every offering of a table that would fail now. Returns whether any of them was not yet marked.
  bool avoid_all_failing(const TypeTable& table);

  // Nodes, in nodes.cpp. A launched node either joins in one step, or boots, registers and becomes Ready.
  void join_ready(NodeId id);
  void boot(NodeId id);
  /// What a node that was launched in this run will be once it is Ready.
  [[nodiscard]] const Node& when_ready(NodeId id) const { return *instances_[id].when_ready; }
  void register_node(NodeId id);
  enum class Initialized : std::uint8_t { AtOnce, Later };
  /// Also for a node that the snapshot shows starting. `since` is the time of its Ready condition.
  void mark_ready(NodeId id, Time since, Initialized initialized = Initialized::AtOnce);
  /// Karpenter finds that one of its nodes has finished starting.
  void mark_initialized(NodeId id);
  void update_node(NodeId id, const std::function<void(Node&)>& change);
  /// Sets or clears the taint and the deletion mark with which an autoscaler begins to remove a node.
  void set_cordoned(NodeId id, bool is_cordoned);
  /// The pods that a drain evicts next. It is over when there are none.
  [[nodiscard]] std::vector<PodId> next_to_evict(NodeId id) const;
  /// The node stops answering, so its pods are no longer Ready.
  void mark_lost(NodeId id);
  /// Takes a node out of its group's count, or puts it back.
  void detach_from_group(NodeId id);
  void attach_to_group(NodeId id);
  /// Ends a node's instance. The node must have no pod left, except those of DaemonSets, which go with it.
  void terminate(NodeId id);

  // NodePools, classes, node groups and DaemonSets, in world.cpp. Each object must have a namesake in the snapshot.
  void apply(std::span<const NodePool> pools, std::span<const NodeClass> classes);
  /// Returns the group, which keeps its names, its instances and what the new version does not say.
  NodeGroup& apply(NodeGroup version);
  void delete_pool(Symbol name);
  void set_daemons(std::vector<Pod> daemons);
  void note_new_prices() { ++versions_.prices; }

  /// Counts the changes that the cluster's log does not hold, because they belong to no node.
  struct Versions {
    std::uint64_t offerings = 0;  ///< A NodePool has changed, or what Karpenter believes it can launch.
    std::uint64_t prices = 0;
    std::uint64_t templates = 0;  ///< A NodePool, a class or a DaemonSet was applied.
    bool operator==(const Versions&) const = default;
  };
  [[nodiscard]] const Versions& versions() const { return versions_; }

  Charges charges_of(NodeId id);
  /// The instance types of a node's NodePool. Null if it has no NodePool, or that has no class.
  const TypeTable* table_of(const Labels& labels);
  /// What the optimizer needs, to plan for this world's cluster or for a variant of it.
  optimizer::PlanningContext planning_context(const Cluster& cluster, const Ec2& ec2);

 private:
  /// What a node that was launched in the run came from.
  struct Instance {
    const NodePool* pool = nullptr;  // null for a node group's
    TypeTable* table = nullptr;
    Offer offer;
    std::shared_ptr<const Node> when_ready;
    std::unique_ptr<NodeClaim> claim;
  };

  autoscaler::ActiveAutoscalers discover_autoscalers();
  std::vector<const Pod*> list_templates(const WorldSetup& setup);
  void take_in_pod(PodId id);
  void take_in_node(NodeId id);
  void charge_account();

  PodId add_pod(const Pod& pod, ShapeId shape, NodeId own_node);
  void admit(PodId id, std::optional<Cause> refusal);
  void unbind(PodId id);
  Pod& status_of(PodId id);

  NodeId add_node(Node node);
  void add_instance(NodeId id, Instance instance);
  void learn_memory(NodeId id);

  Snapshot snapshot_;
  const Catalog& catalog_;
  const Options& options_;
  std::shared_ptr<TypeCache> type_cache_;
  std::int64_t most_nodes_;
  Warnings warnings_;
  autoscaler::ActiveAutoscalers autoscalers_;
  workloads::Population population_;
  Shapes shapes_;
  Cluster cluster_;
  TieBreaker tie_breaker_;
  Ec2 ec2_;
  Faults faults_;
  ObservedCapacity observed_capacity_;
  karpenter::InstanceTypeProvider instance_types_;
  scheduler::EvictionAllowance allowance_;
  autoscaler::AutoScalingGroups groups_;
  Versions versions_;
  std::map<Symbol, InstanceType> estimated_types_;

  IdVector<PodId, PodRecord> pods_;
  IdVector<PodId, std::span<const PodId>> predecessors_;  // `Population::waits_for`, for a quick look
  IdVector<PodId, std::unique_ptr<Pod>> created_pods_;
  std::vector<PodId> vacant_pods_;
  IdVector<NodeId, NodeRecord> nodes_;
  IdVector<NodeId, Instance> instances_;
  std::vector<NodeId> vacant_nodes_;
  FlatMap<Symbol, std::int64_t> node_serials_;
  std::map<ClaimId, Claim> created_claims_;
  std::size_t claims_provisioned_ = 0;
};

}  // namespace sim::detail
