#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/detail/cluster/owners.hpp"
#include "sim/detail/rules/disruption_budgets.hpp"
#include "sim/detail/scheduler/filter.hpp"

namespace sim::detail::scheduler {

/// How many more evictions each PodDisruptionBudget allows.
class EvictionAllowance {
 public:
  explicit EvictionAllowance(const Snapshot& snapshot) : budgets_(&snapshot.disruption_budgets) {
    std::optional<Owners> owners;
    for (const DisruptionBudget& budget : *budgets_) {
      if (!budget.disruptions_allowed && !owners) owners.emplace(snapshot);
      left_.push_back(owners && !budget.disruptions_allowed ? derive(budget, snapshot, *owners)
                                                            : budget.disruptions_allowed.value_or(0));
    }
  }

  /// `budget` is an index into the snapshot's `disruption_budgets`.
  [[nodiscard]] std::int64_t left(std::size_t budget) const { return left_[budget]; }
  void set(std::size_t budget, std::int64_t left) { left_[budget] = left; }

  /// Counts one eviction, and returns whether every budget allowed it.
  bool spend(const Pod& pod) {
    bool allowed = true;
    for (std::size_t i = 0; i < left_.size(); ++i) {
      if (covers((*budgets_)[i], pod) && --left_[i] < 0) allowed = false;
    }
    return allowed;
  }

 private:
  /// kube-scheduler takes an empty selector to cover no pod.
  static bool covers(const DisruptionBudget& budget, const Pod& pod) {
    return budget.ns == pod.ns && budget.selector && !budget.selector->empty() && !pod.labels.empty() &&
           budget.selector->matches(pod.labels);
  }

  /// Computes `disruptionsAllowed` for a manifest, which has no status.
  static std::int64_t derive(const DisruptionBudget& budget, const Snapshot& snapshot, const Owners& owners) {
    BudgetTally tally;
    for (const Pod& pod : snapshot.pods) {
      if (is_under(budget, pod)) tally.count(pod, owners.top_of(pod), pod.active() && pod.ready);
    }
    return std::max<std::int64_t>(tally.spare(budget), 0);
  }

  const std::vector<DisruptionBudget>* budgets_;
  std::vector<std::int64_t> left_;
};

/// The pods to preempt on one node.
struct Victims {
  std::vector<PodId> pods;
  /// Lower is better. In order: PDB violations, the highest priority, the sum of priorities, the number of victims, and
  /// how long the most important victim has run.
  std::tuple<std::int64_t, std::int32_t, std::int64_t, std::size_t, Duration> harm;
};

/// Removes every pod of lower priority from the node, then reprieves as many as leave room for `pod`: first those whose
/// budget forbids their eviction, then the most important. `filter` is restored before returning.
inline std::optional<Victims> choose_victims(const Cluster& cluster, Filter& filter, PodId pod, NodeId node,
                                             EvictionAllowance allowance) {
  const Shape& shape = cluster.shape_of(pod);
  const auto priority = [&](PodId id) { return cluster.shape_of(id).spec->priority; };
  const auto age = [&](PodId id) {
    const Time now = cluster.snapshot().now;
    return now - cluster[id].pod->started.value_or(now);
  };
  const auto importance = [&](PodId id) { return std::pair(priority(id), age(id)); };

  std::vector<PodId> preemptible = filtered(cluster[node].pods, [&](PodId id) { return priority(id) < priority(pod); });
  if (preemptible.empty()) return std::nullopt;

  NodeUsage usage = cluster[node].usage;
  const auto take_off = [&](PodId id) {
    usage.remove(cluster.shape_of(id), cluster[id].claims);
    filter.adjust(id, node, -1);
  };
  const auto put_back = [&](PodId id) {
    usage.add(cluster.shape_of(id), cluster[id].claims);
    filter.adjust(id, node, 1);
  };
  const auto fits = [&] {
    return !check_node(shape, *cluster[node].node, usage) && !filter.check(cluster[pod], node, usage);
  };

  std::ranges::for_each(preemptible, take_off);
  if (!fits()) {
    std::ranges::for_each(preemptible, put_back);
    return std::nullopt;
  }
  // Among equals the order is that in which the API server lists pods.
  std::ranges::sort(preemptible, {}, [&](PodId id) {
    return std::pair(cluster[id].pod->ns.text(), std::string_view(cluster[id].pod->name));
  });
  std::ranges::stable_sort(preemptible, std::greater{}, importance);
  auto queue = map_to_vector(preemptible, [&](PodId id) { return std::pair(allowance.spend(*cluster[id].pod), id); });
  std::stable_partition(queue.begin(), queue.end(), [](const auto& entry) { return !entry.first; });

  Victims victims;
  std::int64_t broken_budgets = 0;
  std::int64_t priorities = 0;
  for (const auto& [allowed, id] : queue) {
    put_back(id);
    if (fits()) continue;
    take_off(id);
    victims.pods.push_back(id);
    broken_budgets += allowed ? 0 : 1;
    priorities += priority(id) + (std::int64_t{1} << 31);  // shifted, so that one more victim never lowers the sum
  }
  std::ranges::for_each(victims.pods, put_back);
  if (victims.pods.empty()) return std::nullopt;
  const PodId most_important = std::ranges::max(victims.pods, {}, importance);
  victims.harm = {broken_budgets, priority(most_important), priorities, victims.pods.size(), age(most_important)};
  return victims;
}

}  // namespace sim::detail::scheduler
