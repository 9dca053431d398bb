#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

Budgets::Budgets(TimedRun& run) : Component(run), statuses_(snapshot_.disruption_budgets.size()) {}

void Budgets::begin() {
  for (std::size_t i = 0; i < statuses_.size(); ++i) {
    const DisruptionBudget& budget = snapshot_.disruption_budgets[i];
    // Its status is from before a later input changed the replicas.
    const bool is_stale = std::ranges::any_of(snapshot_.workloads, [&](const Workload& each) {
      return each.resized && each.ns == budget.ns && budget.selector && budget.selector->matches(each.pod.labels);
    });
    if (const auto& reported = budget.disruptions_allowed; reported && !is_stale)
      statuses_[i].correction = *reported - std::max<std::int64_t>(spare(i), 0);
    publish(i);
  }
}

void Budgets::reread(std::size_t budget) {
  statuses_[budget].correction = 0;
  world_.allowance().reread();
  for (const PodId id : cluster_.pods()) {
    if (world_[id].phase == PodPhase::Gone) continue;
    count(id, -1);
    enrol(id);
    count(id, 1);
  }
  publish(budget);
  run_.candidates.reread_budgets();
  run_.drains.wake_all();
  run_.disruption.reconsider();
}

void Budgets::enrol(PodId id) { covering_.grow_to(id) = world_.allowance().covering(*cluster_[id].pod); }

void Budgets::count(PodId id, std::int64_t change) {
  const PodPhase phase = world_[id].phase;
  if (phase == PodPhase::Gone) return;
  const Pod& pod = *cluster_[id].pod;
  const WorkloadState* owner = run_.pods[id].lineage.owner;
  for (const std::size_t i : covering_[id]) {
    statuses_[i].tally.count(pod, owner != nullptr ? owner->workload : nullptr,
                             phase == PodPhase::Running && !pod.unready, change);
    publish(i);
    if (change > 0) run_.drains.wake_all();
  }
}

/// Negative if fewer pods are healthy than it wants.
std::int64_t Budgets::spare(std::size_t budget) const {
  return statuses_[budget].tally.spare(snapshot_.disruption_budgets[budget]) + statuses_[budget].correction;
}

void Budgets::publish(std::size_t budget) { world_.allowance().set(budget, std::max<std::int64_t>(spare(budget), 0)); }

bool Budgets::allows_evicting(PodId id) const {
  if (covering_[id].empty() || world_[id].phase != PodPhase::Running) return true;
  if (covering_[id].size() > 1) return false;
  const std::size_t budget = covering_[id].front();
  if (cluster_[id].pod->unready) return snapshot_.disruption_budgets[budget].evicts_unhealthy || spare(budget) >= 0;
  return spare(budget) > 0;
}

std::vector<Symbol> Budgets::names_of_budgets(PodId id) const {
  return map_to_vector(covering_[id], [&](std::size_t i) { return snapshot_.disruption_budgets[i].name; });
}

}  // namespace sim::detail::timed
