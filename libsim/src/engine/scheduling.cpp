// Carries out the decisions of kube-scheduler and the DaemonSet controller.

#include <algorithm>

#include "sim/detail/workloads/volume_provisioner.hpp"

#include "engine/rounds.hpp"

namespace sim::detail {

/// Gives the nodes from one on the DaemonSet pods that they lack.
void Rounds::start_daemons(std::size_t first_node) {
  if (population_.daemons.empty()) return;
  std::map<NodeId, std::vector<PodId>> present;
  for (const PodId id :
       IdRange<PodId>{first_node == 0 ? cluster_.pods().count : 0}) {  // a later node is new, and has none
    const NodeId node = cluster_[id].node ? cluster_[id].node : record_.pods[id].node;
    if (node && is_daemon(id)) present[node].push_back(id);
  }
  for (NodeId node(first_node); node.index() < cluster_.nodes().count; node = NodeId(node.index() + 1)) {
    if (cluster_[node].phase != NodePhase::Joined || cluster_[node].leaving()) continue;
    for (std::size_t i = 0; i < population_.daemons.size(); ++i) {
      const Pod& daemon = population_.daemons[i];
      const auto is_its_pod = [&](PodId id) {
        return cluster_[id].pod->owner == daemon.owner && cluster_[id].pod->ns == daemon.ns;
      };
      if (std::ranges::any_of(present[node], is_its_pod) || !workloads::daemon_belongs_on(daemon, *cluster_[node].node))
        continue;
      std::optional<Cause> refusal = population_.quotas.charge(daemon);
      queue_.push_back(cluster_.add_pod(daemon, shapes_.of_template(i)));
      record_.pods.add(
          {.phase = refusal ? PodPhase::Blocked : PodPhase::Waiting, .node = node, .cause = std::move(refusal)});
    }
  }
}

/// Offers the waiting pods to kube-scheduler, again and again while that places any. Without an autoscaler no time
/// passes, so a refused pod's back-off never ends and its first verdict stands.
void Rounds::schedule(bool include_refused) {
  const auto is_due = [&](PodId id) {
    const PodRecord& record = record_.pods[id];
    const bool turn = autoscales() ? include_refused || !record.refused : !record.first_rejection;
    return record.phase == PodPhase::Waiting && turn && !held_back_by(id);
  };
  if (std::ranges::none_of(queue_, is_due)) return;
  scheduler::Scheduler scheduler(cluster_, tie_breaker_);
  for (bool placed = true; placed;) {
    std::erase_if(queue_, [&](PodId id) { return record_.pods[id].phase != PodPhase::Waiting; });
    // A DaemonSet's pod is there before the node is ready for others, whatever its priority.
    std::ranges::stable_sort(queue_, [&](PodId a, PodId b) {
      return is_daemon(a) != is_daemon(b) ? is_daemon(a) : scheduler::comes_first(*cluster_[a].pod, *cluster_[b].pod);
    });
    placed = false;
    for (const PodId id : std::vector(queue_)) placed |= is_due(id) && offer(scheduler, id);
  }
}

bool Rounds::offer(scheduler::Scheduler& scheduler, PodId pod) {
  PodRecord& record = record_.pods[pod];
  const NodeId only = is_daemon(pod) ? record.node : NodeId{};
  const scheduler::Decision decision = scheduler.decide(pod, allowance_, only);
  if (!decision.node && !record.first_rejection) record.first_rejection = scheduler.why_not(pod, only);
  record.refused = !decision.node;
  if (!decision.node) return false;
  for (const PodId victim : decision.victims) evict(victim, pod);
  bind(pod, decision.node);
  return true;
}

void Rounds::bind(PodId pod, NodeId node) {
  workloads::bind_with_volumes(cluster_, pod, node);
  place(pod, node);
  progressed_ |= !is_daemon(pod);
}

/// A pod that has a node still needs an address. No controller looks at that beforehand.
void Rounds::place(PodId pod, NodeId node) {
  PodRecord& record = record_.pods[pod];
  record.node = node;
  record.phase = PodPhase::Placed;
  record_.placements.push_back(pod);
  if (!is_daemon(pod)) record_.last_placed_at = elapsed_;
  if (cluster_.shape_of(pod).spec->host_network || ec2_.addresses().take(node)) return;
  record.phase = PodPhase::Blocked;
  record.cause = {PendingReason::SubnetFull, fmt::format("it gets a node but never starts, as {} has no free address",
                                                         ec2_.addresses().subnet_of(node))};
}

void Rounds::evict(PodId pod, PodId preemptor) {
  const Pod& victim = *cluster_[pod].pod;
  const NodeId node = cluster_[pod].node;
  PodRecord& record = record_.pods[pod];
  if (!victim.spec->host_network && record.phase != PodPhase::Blocked) ec2_.addresses().release(node);
  cluster_.unbind(pod);
  allowance_.spend(victim);
  if (!victim.terminating && (preemptor || !is_daemon(pod))) record_.displacements.push_back({pod, node, preemptor});

  const bool replaced = !victim.terminating && has_controller(victim) && (preemptor || !is_daemon(pod));
  record = {.phase = replaced ? PodPhase::Waiting : PodPhase::Gone, .node = is_daemon(pod) ? node : NodeId{}};
  if (replaced && !contains(queue_, pod)) queue_.push_back(pod);
}

}  // namespace sim::detail
