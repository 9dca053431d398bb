// Takes stock of the snapshot, and settles what was already under way in it.

#include <algorithm>

#include "sim/detail/workloads/volume_provisioner.hpp"

#include "engine/rounds.hpp"

namespace sim::detail {
namespace {

/// The node that an unbound DaemonSet pod is for, which its controller writes into its node affinity.
Symbol own_node(const PodSpec& spec) {
  if (spec.required_nodes.empty()) return {};
  const auto& name = spec.required_nodes.front().name;
  return name && name->only_value() != nullptr ? *name->only_value() : Symbol{};
}

}  // namespace

void Rounds::classify_pods() {
  record_.pods = IdVector<PodId, PodRecord>(snapshot_.pods.size());
  for (const PodId id : cluster_.pods()) {
    const Pod& pod = *cluster_[id].pod;
    PodRecord& record = record_.pods[id];
    const auto warn = [&](const std::string& message) { warnings_.add(message, "Pod " + pod.full_name()); };
    if (const auto refusal = population_.refused.find(id); refusal != population_.refused.end()) {
      record = {.phase = PodPhase::Blocked, .cause = refusal->second};
      continue;
    }
    if (!pod.active()) continue;
    if (is_daemon(id) && autoscales() && shapes_.owners().top_of(pod) == nullptr) {
      warnings_.add(
          "pods run for a DaemonSet that is not in the inputs, so new nodes set no room aside for it; add the output "
          "of `kubectl get daemonsets -A -o json`",
          fmt::format("DaemonSet {}/{}", pod.ns, pod.owner.name));
    }
    if (cluster_[id].node) continue;
    if (pod.fargate) {
      if (pod.node.empty()) warn("pods for Fargate are left out");
    } else if (!pod.node.empty()) {
      warn(
          "pods run on nodes that are not in the inputs, and are left out; add the output of `kubectl get nodes -o "
          "json`");
    } else if (!snapshot_.scheduler.serves(*pod.spec) && !pod.unschedulable) {
      warn(fmt::format("pods wait for the scheduler {}, which has no profile in the inputs, and are left out",
                       pod.spec->scheduler));
    } else if (pod.spec->gated) {
      record = {.phase = PodPhase::Blocked, .cause = Cause{PendingReason::SchedulingGated, "it has a scheduling gate"}};
    } else {
      if (!snapshot_.scheduler.serves(*pod.spec))
        warn(fmt::format("the scheduler {} is taken to act like the default one", pod.spec->scheduler));
      record = {.phase = PodPhase::Waiting,
                .node = is_daemon(id) ? cluster_.find_node(own_node(*pod.spec)) : NodeId{},
                .refused = pod.unschedulable};
      queue_.push_back(id);
    }
  }
}

void Rounds::survey_account() {
  const Account& account = snapshot_.account;
  if (account.quotas.empty() && account.subnets.empty()) return;
  const auto every_subnet = map_to_vector(account.subnets, [](const Subnet& each) {
    return NodeClass::Subnet{each.id, each.zone, each.zone_id};
  });
  for (const NodeId id : cluster_.nodes()) {
    const NodeState& state = cluster_[id];
    if (state.phase == NodePhase::Gone) continue;
    const Labels& labels = state.node->labels;
    const std::string_view type_name = labels.get(label::instance_type).text();
    const bool spot = capacity_type_of(labels) == value::spot;
    ec2_.quotas().charge(type_name, spot ? value::spot : value::on_demand, state.node->capacity.cpu / 1000);

    const InstanceType* type = find_type(catalog_, type_name);
    if (type == nullptr) continue;
    const NodePool* pool = find_named(snapshot_.pools, labels.get(label::pool));
    const TypeTable* table = pool != nullptr ? instance_types_.table_for(*pool) : nullptr;
    const Symbol subnet = ec2_.addresses().roomiest(table != nullptr ? table->node_class().subnets : every_subnet,
                                                    labels.get(label::zone));
    ec2_.addresses().add_running(id, subnet, *type, std::ranges::count_if(state.pods, [&](PodId pod) {
                                   return !cluster_.shape_of(pod).spec->host_network;
                                 }));
  }
}

/// A claim that the snapshot shows unbound has had its chance, and stays so.
void Rounds::bind_new_claims() {
  std::size_t turn = 0;
  for (const ClaimId id : IdRange<ClaimId>{snapshot_.claims.size()}) {
    if (!cluster_.storage()[id].claim->admitted) workloads::bind_at_once(cluster_, id, turn);
  }
}

/// A pod that has preempted others only waits for them to end, and the autoscaler leaves it alone.
void Rounds::seat_nominated_pods() {
  std::optional<scheduler::Scheduler> scheduler;
  for (const PodId id : std::vector(queue_)) {
    const Pod& pod = *cluster_[id].pod;
    if (pod.nominated_node.empty()) continue;
    record_.pods[id].refused = false;
    const NodeId node = cluster_.find_node(pod.nominated_node);
    if (!node || cluster_[node].phase != NodePhase::Joined) continue;
    for (const PodId other : std::vector(cluster_[node].pods)) {
      if (cluster_[other].pod->terminating && cluster_.shape_of(other).spec->priority < pod.spec->priority)
        evict(other, id);
    }
    if (!scheduler) scheduler.emplace(cluster_, tie_breaker_);
    if (!scheduler->why_not(id, node)) bind(id, node);
  }
}

}  // namespace sim::detail
