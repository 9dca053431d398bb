// Turns the state of a replay back into a snapshot.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

/// A snapshot has a NodeClaim for every node of a pool, or for none.
NodeClaim claim_of(TimedRun& world, NodeId id) {
  const NodeState& state = world.cluster[id];
  const disruption::Candidate& candidate = world.candidates[id];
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
                                                       .created = node.created};
  claim.terminating |= world.nodes[id].drain.has_value();
  if (world.nodes[id].stage == NodeStage::Ready) claim.stage.reset();
  if (const std::optional<Duration> event = world.nodes[id].last_pod_event) {
    claim.last_pod_event = world.start + *event;
    claim.consolidatable = false;
  }
  if (candidate.drift && !claim.drifted)
    std::tie(claim.drifted, claim.drifted_at) = std::pair("NodePoolDrifted", candidate.drifted_at);
  return claim;
}

void add_nodes(TimedRun& world, Snapshot& snapshot) {
  for (NodeGroup& group : snapshot.node_groups) {
    group.desired_size = world.engine.groups().of(group.name)->target;
    group.instances.clear();
  }
  for (const NodeId id : world.cluster.nodes_by_name()) {
    const NodeState& state = world.cluster[id];
    if (world.nodes[id].stage == NodeStage::Vacant && !state.node->fargate) continue;
    if (state.claim != nullptr || world.candidates[id].pool != nullptr)
      snapshot.node_claims.push_back(claim_of(world, id));
    if (state.phase == NodePhase::Launched) continue;
    Node& node = snapshot.nodes.emplace_back(*state.node);
    node.presumed = false;
    if (state.claim == nullptr && world.candidates[id].pool != nullptr)
      node.labels.fill_from(karpenter::identity_labels(*world.candidates[id].pool));
    if (node.provider_id.empty() && !node.group.empty()) node.provider_id = node.name.str();
    if (NodeGroup* group = find_named(snapshot.node_groups, node.group))
      group->instances.push_back(node.provider_id.substr(node.provider_id.rfind('/') + 1));
  }
}

void add_pods(TimedRun& world, Snapshot& snapshot) {
  for (const PodId id : world.cluster.pods()) {
    const PodLife& life = world.pods[id];
    const PodRecord& record = world.record.pods[id];
    const bool has_no_node = life.stage == PodStage::Pending;
    // What a controller lacks, it makes again.
    if (life.stage == PodStage::Vacant ||
        (has_no_node && (world.cluster[id].is_daemon || (record.cause && life.lineage.owner != nullptr))))
      continue;
    Pod& pod = snapshot.pods.emplace_back(*life.pod);
    pod.admitted = true;
    pod.unschedulable = has_no_node && record.refused;
    if (record.first_rejection && has_no_node) pod.scheduler_message = scheduler::to_message(*record.first_rejection);
    if (const WorkloadState* owner = life.lineage.owner;
        owner != nullptr && pod.owner.kind == WorkloadKind::Job && owner->workload != nullptr)
      pod.owner.name = owner->name;
  }
}

void add_workloads(TimedRun& world, Snapshot& snapshot) {
  for (const Workload& workload : world.snapshot.workloads) {
    // A Deployment is found from its pods' names, so its ReplicaSets, whose sizes are out of date, are left out.
    if (world.controllers.of(workload) == nullptr && workload.kind != WorkloadKind::ReplicaSet)
      snapshot.workloads.push_back(workload);
  }
  for (const WorkloadState& owner : world.controllers.all()) {
    if (!owner.exists) continue;
    Workload& workload = snapshot.workloads.emplace_back(*owner.workload);
    workload.name = owner.name;
    workload.replicas = owner.replicas;
    workload.completions_left = owner.completions_left;
    workload.outdated_spec.reset();
    workload.resized = workload.absent = false;
  }
  snapshot.cron_jobs = world.cron_jobs.all();
  snapshot.scalers = world.scalers.all();
}

void add_storage(TimedRun& world, Snapshot& snapshot) {
  const Storage& storage = world.cluster.storage();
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
      volume.name = snapshot.symbols.intern(fmt::format("pvc-{}-{}-{}", claim.ns, claim.name, snapshot.volumes.size()));
      volume.access = claim.access;
    }
    std::tie(volume.claim_ns, volume.claim_name, volume.available) = std::tuple(claim.ns, claim.name, false);
    claim.volume = volume.name;
    claim.bind_completed = true;
  }
}

}  // namespace

Snapshot take_snapshot(TimedRun& world) {
  Snapshot snapshot = world.snapshot;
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
  add_nodes(world, snapshot);
  add_pods(world, snapshot);
  add_workloads(world, snapshot);
  add_storage(world, snapshot);

  for (std::size_t i = 0; i < snapshot.disruption_budgets.size(); ++i)
    snapshot.disruption_budgets[i].disruptions_allowed = world.allowance.left(i);
  std::erase_if(snapshot.disruption_budgets, [](const DisruptionBudget& each) { return !each.selector; });
  std::erase_if(snapshot.pools, [](const NodePool& each) { return each.terminating; });
  for (NodePool& pool : snapshot.pools)
    std::tie(pool.edited_field, pool.edited_requirements, pool.edited_wait) = std::tuple(std::nullopt, false, false);
  for (NodeClass& each : snapshot.node_classes) each.edited_field.reset();
  for (ResourceQuota& quota : snapshot.quotas) quota.used = {};
  for (Subnet& subnet : snapshot.account.subnets) subnet.free_addresses = world.ec2.addresses().free_in(subnet.id);
  for (CapacityReservation& each : snapshot.account.reservations) each.available = world.ec2.reserved().get(each.id);
  return snapshot;
}

}  // namespace sim::detail::timed
