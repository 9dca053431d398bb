#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/base/flat_map.hpp"
#include "sim/model/policy.hpp"
#include "sim/model/workload.hpp"

// PodDisruptionBudgets, as their controller and the eviction API see them.
namespace sim::detail {

inline bool is_under(const DisruptionBudget& budget, const Pod& pod) {
  return budget.ns == pod.ns && budget.selector && budget.selector->matches(pod.labels);
}

/// Whether a budget allows no eviction even when all its pods are healthy.
inline bool forbids_all(const DisruptionBudget& budget) {
  return (budget.max_unavailable && budget.max_unavailable->value == 0) ||
         (budget.min_available && budget.min_available->percent && budget.min_available->value == 100);
}

/// The pods under one budget, counted as the disruption controller counts them.
class BudgetTally {
 public:
  /// Adds a pod, or with a `change` of -1 takes it away. `top` is the workload that sets its number, if that is known.
  void count(const Pod& pod, const Workload* top, bool is_healthy, std::int64_t change = 1) {
    healthy_ += is_healthy ? change : 0;
    if (pod.owner.kind == WorkloadKind::Job || pod.owner.kind == WorkloadKind::DaemonSet) {
      without_scale_ += change;
    } else if (top != nullptr) {
      by_workload_[top] += change;
    } else if (pod.owner.kind != WorkloadKind::None && (pod.active() || pod.owner.kind == WorkloadKind::StatefulSet)) {
      of_unknown_workloads_ += change;
    }
  }

  /// How many more pods are healthy than the budget wants, which may be negative. `maxUnavailable` and percentages
  /// count from the replicas that the pods' controllers ask for. A Job and a DaemonSet have no such number, so the
  /// controller then fails, and allows nothing.
  [[nodiscard]] std::int64_t spare(const DisruptionBudget& budget) const {
    const CountOrPercent least = budget.min_available.value_or(CountOrPercent{});
    if (budget.min_available && !least.percent) return healthy_ - least.value;
    std::int64_t expected = of_unknown_workloads_;
    for (const auto& [workload, pods] : by_workload_) expected += pods > 0 ? workload->replicas : 0;
    if (without_scale_ > 0 || expected == 0 || (!budget.min_available && !budget.max_unavailable)) return 0;
    const std::int64_t wanted =
        budget.max_unavailable ? expected - budget.max_unavailable->of(expected) : least.of(expected);
    return healthy_ - std::max<std::int64_t>(wanted, 0);
  }

 private:
  std::int64_t healthy_ = 0;
  std::int64_t without_scale_ = 0;
  std::int64_t of_unknown_workloads_ = 0;  // each stands for one replica
  FlatMap<const Workload*, std::int64_t> by_workload_;
};

}  // namespace sim::detail
