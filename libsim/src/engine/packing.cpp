// Carries out a packer's decisions, in place of Karpenter's and kube-scheduler's.

#include "control/optimizer/assignment.hpp"
#include "engine/rounds.hpp"

namespace sim::detail {

optimizer::PlanningContext Rounds::planning_context(const Cluster& cluster, const Ec2& ec2) {
  return {cluster,
          population_.daemons,
          ec2,
          observed_capacity_,
          instance_types_,
          snapshot_.symbols,
          runs_karpenter_ || !scales_groups_,
          groups_.get()};
}

/// A packer plans for the cluster as it will be when new nodes are ready.
void Rounds::prepare_to_pack() {
  finish_snapshot_transitions();
  start_daemons();
  schedule(false);
}

/// With the replicas of a StatefulSet that are yet to be created, since a packer can see them coming.
std::vector<PodId> Rounds::pods_to_pack() const {
  std::vector<PodId> pods;
  std::ranges::copy_if(queue_, std::back_inserter(pods),
                       [&](PodId id) { return record_.pods[id].phase == PodPhase::Waiting && !is_daemon(id); });
  std::sort(pods.begin(), pods.end());
  return pods;
}

std::pair<packing::Problem, std::size_t> Rounds::pose_problem() {
  begin();
  prepare_to_pack();
  const std::vector<PodId> pods = pods_to_pack();
  optimizer::Translation translation(planning_context(cluster_, ec2_), pods);
  auto left_out = std::ssize(pods);
  for (const optimizer::Gang& gang : translation.items.gangs) left_out -= gang.count * std::ssize(gang.groups);
  return {std::move(translation.problem), static_cast<std::size_t>(left_out)};
}

/// What the packer cannot place is left for Karpenter, which finds a way or shows why there is none.
void Rounds::run_packer(const packing::NamedPacker& packer) {
  prepare_to_pack();
  while (record_.rounds != options_.rounds && pack(packer)) record_.packed_rounds = record_.rounds;
  schedule(record_.rounds != options_.rounds);
  if (record_.rounds != options_.rounds) return;
  record_.cut_short = true;
  consult_karpenter(unschedulable_pods());
}

/// Returns false if it placed no pod.
bool Rounds::pack(const packing::NamedPacker& packer) {
  const std::vector<PodId> pods = pods_to_pack();
  if (pods.empty()) return false;
  const optimizer::PlanningContext context = planning_context(cluster_, ec2_);
  const optimizer::Translation translation(context, pods);
  if (translation.problem.items.empty()) return false;

  packing::Budget budget = options_.budget;
  if (budget.seconds) {
    constexpr double seconds_to_bind_a_pod = 5e-6;
    const double left =
        *budget.seconds - stopwatch_.seconds() - seconds_to_bind_a_pod * static_cast<double>(pods.size());
    // Pods that must wait for these get a share too.
    budget.seconds = std::max(left, 0.0) * (translation.problem.copies() < std::ssize(pods) ? 0.8 : 1);
  }
  const optimizer::Assignment assignment = optimizer::assign(
      context, translation, packing::pack(translation.problem, packer, budget).bins, population_.waits_for);
  if (assignment.placements.empty()) return false;
  ++record_.rounds;
  carry_out(translation.bin_options, assignment);
  return true;
}

/// The site's node, which is launched unless it exists. Nothing if EC2 denies it.
NodeId Rounds::launch_bin(const optimizer::BinOptions& bin_options, std::size_t index, std::vector<PodId> planned) {
  const optimizer::BinOption& bin_option = bin_options.all[index];
  const karpenter::NodeClaimTemplate* node_template =
      bin_options.equivalence_classes[bin_option.equivalence_class].node_template;
  if (bin_option.node || !ec2_.launch(node_template->table(), {&bin_option.offer, 1})) return bin_option.node;
  return add_launch(
      {.pool = &node_template->pool(),
       .table = &node_template->table(),
       .offer = bin_option.offer,
       .options = {bin_option.offer},
       .planned = std::move(planned)},
      optimizer::node_for(planning_context(cluster_, ec2_), bin_options, index, next_node_name(node_template->pool())));
}

void Rounds::carry_out(const optimizer::BinOptions& bin_options, const optimizer::Assignment& assignment) {
  std::vector<std::vector<PodId>> planned(assignment.bin_options.size());
  for (const auto& [pod, place] : assignment.placements) planned[place].push_back(pod);
  const std::size_t first_launch = record_.launches.size();
  std::vector<NodeId> nodes;
  for (const std::size_t index : assignment.bin_options) {
    nodes.push_back(launch_bin(bin_options, index, planned[nodes.size()]));
  }
  start_nodes(first_launch);
  // The DaemonSets' pods come first, and need not queue with the others.
  const std::vector<PodId> others = std::exchange(queue_, {});
  start_daemons();
  schedule(false);
  append(queue_, others);
  for (const auto& [pod, place] : assignment.placements) {
    if (nodes[place]) bind(pod, nodes[place]);
  }
}

}  // namespace sim::detail
