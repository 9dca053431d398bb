// Carries out Karpenter's decisions, with EC2's answers.

#include <algorithm>

#include "sim/detail/karpenter/launch.hpp"

#include "engine/rounds.hpp"

namespace sim::detail {

std::vector<PodId> Rounds::unschedulable_pods() const {
  std::vector<PodId> pods;
  std::ranges::copy_if(queue_, std::back_inserter(pods), [&](PodId id) {
    return record_.pods[id].phase == PodPhase::Waiting && record_.pods[id].refused && !is_daemon(id);
  });
  std::sort(pods.begin(), pods.end());
  return pods;
}

void Rounds::consult_karpenter(const std::vector<PodId>& pods) {
  decision_.reset();
  if (survey_lasts_) {
    cluster_state_->refresh();
  } else {
    cluster_state_ =
        std::make_unique<karpenter::ClusterState>(cluster_, instance_types_, ec2_, snapshot_.symbols, pods);
  }
  decision_ = std::make_unique<karpenter::Provisioner>(*cluster_state_, tie_breaker_, pods);
}

/// Returns false if there was nothing to decide.
bool Rounds::decide(std::optional<int> last_round) {
  retry_ = false;
  const std::vector<PodId> pods = unschedulable_pods();
  if (pods.empty()) return false;
  for (const PodId pod : pods) {
    record_.pods[pod].node = {};
    record_.pods[pod].cause.reset();
  }
  ++record_.rounds;
  if (runs_karpenter_) {
    consult_karpenter(pods);
    for (const auto& [pod, node] : decision_->nominations()) record_.pods[pod].node = node;
    for (const karpenter::PlannedNodeClaim& node_claim : decision_->new_node_claims()) launch(node_claim);
  }
  if (scales_groups_) grow_groups(pods, last_round);
  return true;
}

void Rounds::launch(const karpenter::PlannedNodeClaim& node_claim) {
  const Selector& requirements = cluster_state_->sets[node_claim.requirements];
  TypeTable& table = node_claim.node_template->table();
  Launch launch{.pool = &node_claim.node_template->pool(), .table = &table, .planned = node_claim.pods};
  const Cause* fault = faults_.pools.find(launch.pool->name);
  if (const auto cause = fault != nullptr ? *fault
                                          : karpenter::FleetRequest(node_claim, requirements)
                                                .choose(!snapshot_.karpenter.best_effort_min_values, launch.options)) {
    for (const PodId pod : node_claim.pods) record_.pods[pod].cause = cause;
    return;
  }
  const std::optional<Offer> granted = ec2_.launch(table, launch.options);
  if (!granted) {
    const Offer& first = launch.options.front();
    const Market& market = table.markets()[first.market];
    const Cause cause = cause_of(ec2_.denial(table, first.type, market), table.type(first.type), market,
                                 "NodePool " + launch.pool->name.str());
    for (const PodId pod : node_claim.pods) record_.pods[pod].cause = cause;
    retry_ |= ec2_.learn_denials(table);
    return;
  }
  launch.offer = *granted;
  Node node = karpenter::make_node(next_node_name(*launch.pool), *launch.pool, table, requirements, *granted,
                                   observed_capacity_, snapshot_.symbols, tie_breaker_);
  add_launch(std::move(launch), std::move(node));
}

/// Records an instance that EC2 has granted.
NodeId Rounds::add_launch(Launch launch, Node node) {
  launch.round = record_.rounds;
  launch.estimate = launch.table->allocatable(launch.offer.type);
  launch.node = cluster_.add_node(std::make_shared<const Node>(std::move(node)), NodePhase::Launched);
  ec2_.attach(launch.node, *launch.table, launch.offer);
  for (const PodId pod : launch.planned) record_.pods[pod].node = launch.node;
  return record_.launches.emplace_back(std::move(launch)).node;
}

Symbol Rounds::next_node_name(const NodePool& pool) {
  while (true) {
    const Symbol name = snapshot_.symbols.intern(fmt::format("{}-new-{}", pool.name, ++serials_[pool.name]));
    if (!cluster_.find_node(name)) return name;
  }
}

/// If nothing has come of the launches since the last progress and the latest are the same again, they would go on
/// for ever. They are then struck from the record, which keeps the earlier ones.
bool Rounds::repeats_itself(std::size_t first_launch) {
  int patience = 10;  // for launches that chance keeps from repeating exactly
  if (std::exchange(progressed_, false) || retry_) fruitless_ = {};
  std::vector<Launch>& launches = record_.launches;
  if (first_launch == launches.size()) return false;
  bool novel = false;
  for (std::size_t i = first_launch; i < launches.size(); ++i) {
    // A group may need many tries to come to the zone that a pod needs.
    if (launches[i].by_group) patience = 100;
    novel |= launches[i].by_group ||
             fruitless_.launches.emplace(launches[i].pool, launches[i].offer, launches[i].planned).second;
  }
  if (++fruitless_.rounds <= patience && novel) return false;
  launches.resize(first_launch);
  for (const Launch& launch : launches) {  // each pod is expected on the last node that was really launched for it
    for (const PodId pod : launch.planned) {
      if (record_.pods[pod].phase == PodPhase::Waiting) record_.pods[pod].node = launch.node;
    }
  }
  record_.loops = true;
  return true;
}

/// Takes the autoscaler at its word, for a run that stops at this decision.
void Rounds::accept_plan(std::size_t first_launch) {
  record_.cut_short = true;
  for (std::size_t i = first_launch; i < record_.launches.size(); ++i) {
    const NodeId node = record_.launches[i].node;
    for (const Pod& daemon : population_.daemons) {
      if (!daemon.spec->host_network && workloads::daemon_belongs_on(daemon, *cluster_[node].node))
        ec2_.addresses().take(node);
    }
  }
  for (const PodId pod : unschedulable_pods()) {
    if (const NodeId node = record_.pods[pod].node) place(pod, node);
  }
}

/// The nodes of one decision are taken to become ready together: 38 seconds after the pods came under Karpenter, and a
/// minute after the last scan under Cluster Autoscaler.
void Rounds::start_nodes(std::size_t first_launch) {
  using std::chrono::seconds;
  const Duration by_group = std::exchange(scale_ups_, 0) * seconds(10);
  if (first_launch < record_.launches.size()) elapsed_ += by_group > Duration{} ? by_group + seconds(60) : seconds(38);
  for (std::size_t i = first_launch; i < record_.launches.size(); ++i) {
    const Launch& launch = record_.launches[i];
    cluster_.set_node(launch.node, cluster_[launch.node].node, NodePhase::Joined);
    if (!launch.by_group)
      progressed_ |=
          instance_types_.learn(*launch.table, launch.offer.type, cluster_[launch.node].node->capacity.memory);
  }
}

/// By the time that the first new nodes are ready, those that were starting are too, and those that were being deleted
/// have been drained.
void Rounds::finish_snapshot_transitions() {
  finish_upcoming_nodes();
  for (const NodeId id : cluster_.nodes()) {
    const NodeState& state = cluster_[id];
    if (state.claim == nullptr || state.phase == NodePhase::Gone || faults_.claims.contains(state.claim->name))
      continue;
    if (state.leaving()) {
      for (const PodId pod : std::vector(state.pods)) evict(pod, {});
      cluster_.set_node(id, state.node, NodePhase::Gone);
    } else if (!karpenter::NodeView(state).initialized()) {
      cluster_.set_node(id, std::make_shared<const Node>(karpenter::finish_starting(state)), NodePhase::Joined);
    }
  }
}

}  // namespace sim::detail
