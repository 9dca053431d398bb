// Carries out a packer's decisions, in place of Karpenter's and kube-scheduler's.

#include "sim/engine/engine.hpp"

#include "control/optimizer/seating.hpp"

namespace sim::detail {

optimizer::Setting Engine::setting_of(const Cluster& cluster, const Ec2& ec2) {
  return {cluster,
          population_.daemons,
          ec2,
          machines_,
          knowledge_,
          snapshot_.symbols,
          runs_karpenter_ || !scales_groups_,
          fleet_.get()};
}

/// A packer plans for the cluster as it will be when new nodes are ready.
void Engine::prepare_to_pack() {
  finish_snapshot_transitions();
  start_daemons();
  schedule(false);
}

/// With the replicas of a StatefulSet that are yet to be created, since a packer can see them coming.
std::vector<PodId> Engine::pods_to_pack() const {
  std::vector<PodId> pods;
  std::ranges::copy_if(queue_, std::back_inserter(pods),
                       [&](PodId id) { return record_.pods[id].phase == PodPhase::Waiting && !is_daemon(id); });
  std::sort(pods.begin(), pods.end());
  return pods;
}

std::pair<packing::Problem, std::size_t> Engine::pose_problem() {
  begin();
  prepare_to_pack();
  const std::vector<PodId> pods = pods_to_pack();
  optimizer::Translation translation(setting_of(cluster_, ec2_), pods);
  auto left_out = std::ssize(pods);
  for (const optimizer::Party& party : translation.guests.parties) left_out -= party.count * std::ssize(party.groups);
  return {std::move(translation.problem), static_cast<std::size_t>(left_out)};
}

/// What the packer cannot place is left for Karpenter, which finds a way or shows why there is none.
void Engine::run_packer(const packing::NamedPacker& packer) {
  prepare_to_pack();
  while (record_.rounds != options_.rounds && pack(packer)) record_.packed_rounds = record_.rounds;
  schedule(record_.rounds != options_.rounds);
  if (record_.rounds != options_.rounds) return;
  record_.cut_short = true;
  consult_karpenter(unschedulable_pods());
}

/// Returns false if it placed no pod.
bool Engine::pack(const packing::NamedPacker& packer) {
  const std::vector<PodId> pods = pods_to_pack();
  if (pods.empty()) return false;
  const optimizer::Setting setting = setting_of(cluster_, ec2_);
  const optimizer::Translation translation(setting, pods);
  if (translation.problem.items.empty()) return false;

  packing::Budget budget = options_.budget;
  if (budget.seconds) {
    constexpr double seconds_to_bind_a_pod = 5e-6;
    const double left =
        *budget.seconds - stopwatch_.seconds() - seconds_to_bind_a_pod * static_cast<double>(pods.size());
    // Pods that must wait for these get a share too.
    budget.seconds = std::max(left, 0.0) * (translation.problem.copies() < std::ssize(pods) ? 0.8 : 1);
  }
  const optimizer::Seating seating = optimizer::seat(
      setting, translation, packing::pack(translation.problem, packer, budget).bins, population_.waits_for);
  if (seating.seats.empty()) return false;
  ++record_.rounds;
  carry_out(translation.sites, seating);
  return true;
}

/// The site's node, which is launched unless it exists. Nothing if EC2 denies it.
NodeId Engine::open_site(const optimizer::Sites& sites, std::size_t index, std::vector<PodId> planned) {
  const optimizer::Site& site = sites.all[index];
  const karpenter::Blueprint* blueprint = sites.looks[site.look].blueprint;
  if (site.node || !ec2_.launch(blueprint->table(), {&site.offer, 1})) return site.node;
  return add_launch({.pool = &blueprint->pool(),
                     .table = &blueprint->table(),
                     .offer = site.offer,
                     .options = {site.offer},
                     .planned = std::move(planned)},
                    optimizer::node_for(setting_of(cluster_, ec2_), sites, index, next_node_name(blueprint->pool())));
}

void Engine::carry_out(const optimizer::Sites& sites, const optimizer::Seating& seating) {
  std::vector<std::vector<PodId>> planned(seating.sites.size());
  for (const auto& [pod, place] : seating.seats) planned[place].push_back(pod);
  const std::size_t first_launch = record_.launches.size();
  std::vector<NodeId> nodes;
  for (const std::size_t index : seating.sites) {
    nodes.push_back(open_site(sites, index, planned[nodes.size()]));
  }
  start_nodes(first_launch);
  // The DaemonSets' pods come first, and need not queue with the others.
  const std::vector<PodId> others = std::exchange(queue_, {});
  start_daemons();
  schedule(false);
  append(queue_, others);
  for (const auto& [pod, place] : seating.seats) {
    if (nodes[place]) bind(pod, nodes[place]);
  }
}

}  // namespace sim::detail
