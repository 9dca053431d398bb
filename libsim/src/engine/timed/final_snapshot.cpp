// Turns the state of a replay back into a snapshot.

#include "sim/detail/karpenter/node_claim_template.hpp"
#include "sim/detail/scheduler/message.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

class SnapshotWriter : Component {
 public:
  using Component::Component;

  /// A snapshot has a NodeClaim for every node of a pool, or for none.
  NodeClaim claim_of(NodeId id) {
    const NodeState& state = cluster_[id];
    const disruption::Candidate& candidate = run_.candidates[id];
    const Node& node = *state.node;
    NodeClaim claim = state.claim != nullptr ? *state.claim
                                             : NodeClaim{.name = node.name,
                                                         .node_class = candidate.pool->node_class,
                                                         .provider_id = node.provider_id,
                                                         .labels = node.labels,
                                                         .taints = node.taints,
                                                         .capacity = node.capacity,
                                                         .allocatable = node.allocatable,
                                                         .consolidatable = true,
                                                         .grace_period = candidate.grace_period,
                                                         .created = node.created};
    if (const std::optional<NodeLife::Drain>& drain = run_.nodes[id].drain; drain && !claim.terminating)
      std::tie(claim.terminating, claim.deleted) = std::pair(true, run_.start + drain->began);
    if (karpenter::NodeView(state).initialized()) claim.stage.reset();
    if (const std::optional<Duration> event = run_.nodes[id].quiet_since()) {
      claim.last_pod_event = run_.start + *event;
      claim.consolidatable = false;
    }
    if (candidate.drift && !claim.drifted)
      std::tie(claim.drifted, claim.drifted_at) = std::pair("NodePoolDrifted", candidate.drifted_at);
    return claim;
  }

  void add_nodes(Snapshot& snapshot) {
    for (NodeGroup& group : snapshot.node_groups) {
      group.desired_size = world_.groups().of(group.name)->target;
      group.instances.clear();
      group.edited_field.reset();
    }
    std::erase_if(snapshot.node_groups, [](const NodeGroup& each) { return each.terminating; });
    for (const NodeId id : cluster_.nodes_by_name()) {
      const NodeState& state = cluster_[id];
      if (state.phase == NodePhase::Gone && !state.node->fargate) continue;
      if (state.claim != nullptr || run_.candidates[id].pool != nullptr) snapshot.node_claims.push_back(claim_of(id));
      if (state.phase == NodePhase::Launched) continue;
      Node& node = snapshot.nodes.emplace_back(*state.node);
      node.presumed = node.upcoming = false;
      if (state.claim == nullptr && run_.candidates[id].pool != nullptr)
        node.labels.fill_from(karpenter::identity_labels(*run_.candidates[id].pool));
      if (node.provider_id.empty() && !node.group.empty()) node.provider_id = node.name.str();
      if (NodeGroup* group = find_named(snapshot.node_groups, node.group))
        group->instances.push_back(node.provider_id.substr(node.provider_id.rfind('/') + 1));
    }
  }

  void add_pods(Snapshot& snapshot) {
    for (const PodId id : cluster_.pods()) {
      const PodLife& life = run_.pods[id];
      const PodRecord& record = world_[id];
      const bool has_no_node = record.waits();
      // A controller creates again the pods that it lacks.
      if (record.phase == PodPhase::Gone ||
          (has_no_node && (cluster_[id].is_daemon || (record.failure && life.lineage.owner != nullptr))))
        continue;
      Pod& pod = snapshot.pods.emplace_back(*cluster_[id].pod);
      pod.admitted = true;
      pod.nominated_node = {};
      if (const NodeId node = cluster_[id].node) pod.node = cluster_[node].node->name;
      pod.unschedulable = has_no_node && record.refused;
      if (record.first_rejection && has_no_node) pod.scheduler_message = scheduler::to_message(*record.first_rejection);
      if (const WorkloadState* owner = life.lineage.owner;
          owner != nullptr && pod.owner.kind == WorkloadKind::Job && owner->workload != nullptr)
        pod.owner.name = owner->name;
    }
  }

  void add_workloads(Snapshot& snapshot) {
    for (const Workload& workload : snapshot_.workloads) {
      // A Deployment is found from its pods' names, so its ReplicaSets, whose sizes are out of date, are left out.
      if (run_.controllers.of(workload) == nullptr && workload.kind != WorkloadKind::ReplicaSet)
        snapshot.workloads.push_back(workload);
    }
    for (const WorkloadState& owner : run_.controllers.all()) {
      if (!owner.exists) continue;
      Workload& workload = snapshot.workloads.emplace_back(*owner.workload);
      workload.name = owner.name;
      workload.replicas = owner.replicas;
      workload.completions_left = owner.completions_left;
      if (workload.on_eviction == Workload::OnEviction::Count)
        workload.failures_left = std::max<std::int64_t>(workload.failures_left - owner.failures, 0);
      workload.outdated_spec.reset();
      workload.resized = workload.absent = false;
    }
    snapshot.cron_jobs = run_.cron_jobs.all();
    snapshot.scalers = run_.scalers.all();
  }

  void add_storage(Snapshot& snapshot) {
    const Storage& storage = cluster_.storage();
    std::map<Symbol, std::size_t> places;
    for (const Volume& volume : snapshot.volumes) places.emplace(volume.name, places.size());
    for (const ClaimId id : storage.claims()) {
      const ClaimState& state = storage[id];
      if (state.claim == nullptr) continue;
      Claim& claim = snapshot.claims.emplace_back(*state.claim);
      claim.admitted = true;
      if (!state.bound || !state.volume || claim.bind_completed) continue;
      const bool is_made = !places.contains(state.volume->name) || state.volume->name == claim.name;
      Volume& volume =
          is_made ? snapshot.volumes.emplace_back(*state.volume) : snapshot.volumes[places[state.volume->name]];
      if (is_made) {
        volume.name =
            snapshot.symbols.intern(fmt::format("pvc-{}-{}-{}", claim.ns, claim.name, snapshot.volumes.size()));
        volume.access = claim.access;
      }
      std::tie(volume.claim_ns, volume.claim_name, volume.available) = std::tuple(claim.ns, claim.name, false);
      claim.volume = volume.name;
      claim.bind_completed = true;
    }
  }

  Snapshot take() {
    Snapshot snapshot = snapshot_;
    snapshot.nodes.clear();
    snapshot.node_claims.clear();
    snapshot.pods.clear();
    snapshot.workloads.clear();
    snapshot.claims.clear();
    snapshot.attachments.clear();
    snapshot.events.clear();
    snapshot.group_statuses.clear();
    snapshot.group_patches.clear();
    snapshot.warnings.clear();
    snapshot.edited = false;
    add_nodes(snapshot);
    add_pods(snapshot);
    add_workloads(snapshot);
    add_storage(snapshot);

    for (std::size_t i = 0; i < snapshot.disruption_budgets.size(); ++i)
      snapshot.disruption_budgets[i].disruptions_allowed = world_.allowance().left(i);
    std::erase_if(snapshot.disruption_budgets, [](const DisruptionBudget& each) { return !each.selector; });
    std::erase_if(snapshot.pools, [](const NodePool& each) { return each.terminating; });
    for (NodePool& pool : snapshot.pools)
      std::tie(pool.edited_field, pool.edited_requirements, pool.edited_wait) = std::tuple(std::nullopt, false, false);
    for (NodeClass& each : snapshot.node_classes) each.forget_edits();
    for (ResourceQuota& quota : snapshot.quotas) quota.used = {};
    for (Subnet& subnet : snapshot.account.subnets) subnet.free_addresses = world_.ec2().addresses().free_in(subnet.id);
    for (CapacityReservation& each : snapshot.account.reservations)
      each.available = world_.ec2().reserved().get(each.id);
    return snapshot;
  }
};

}  // namespace

Snapshot take_snapshot(TimedRun& run) { return SnapshotWriter(run).take(); }

}  // namespace sim::detail::timed
