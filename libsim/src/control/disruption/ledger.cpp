#include "control/disruption/ledger.hpp"

#include <limits>

#include "sim/base/cron.hpp"
#include "sim/cloud/billing.hpp"
#include "sim/control/karpenter/node_view.hpp"
#include "sim/rules/taints.hpp"

namespace sim::detail::disruption {
namespace {

/// One for most pods. Priority and `pod-deletion-cost` move it by up to ten.
double eviction_cost(const Pod& pod) {
  return std::clamp(1 + pod.deletion_cost / 0x1p27 + pod.spec->priority / 0x1p25, 0.0, 10.0);
}

bool forbids_all(const DisruptionBudget& budget) {
  return (budget.max_unavailable && budget.max_unavailable->value == 0) ||
         (budget.min_available && budget.min_available->percent && budget.min_available->value == 100);
}

std::optional<std::string> drift_of(const NodeClaim* claim, const Labels& labels, const NodePool& pool,
                                    const NodeClass& node_class) {
  if (pool.edited_field) return fmt::format("NodePool {} changes its {}", pool.name, *pool.edited_field);
  if (pool.edited_requirements) {
    if (const Selector wanted = karpenter::canonical(pool.requirements);
        const Symbol* key = karpenter::find_conflict(Selector::of(labels), wanted, karpenter::Unmentioned::Absent))
      return fmt::format("NodePool {} no longer allows its {}", pool.name, *key);
  }
  if (node_class.edited_field)
    return fmt::format("EC2NodeClass {} changes its {}", node_class.name, *node_class.edited_field);
  if (claim == nullptr || !claim->drifted || (pool.edited_requirements && claim->drifted == "RequirementsDrifted"))
    return std::nullopt;
  return fmt::format("its NodeClaim is marked {}", *claim->drifted);
}

}  // namespace

bool needs_another_node(const Pod& pod) {
  return (pod.active() || (pod.terminating && pod.owner.kind == WorkloadKind::StatefulSet)) &&
         pod.owner.kind != WorkloadKind::DaemonSet && pod.owner.kind != WorkloadKind::Node;
}

bool stays_to_the_end(const Pod& pod) {
  return std::ranges::any_of(pod.spec->tolerations, [](const Toleration& each) {
    return (each.key.empty() || each.key.text() == disrupted_taint) && tolerates({&each, 1}, {.key = each.key});
  });
}

bool refuses_disruption(const Pod& pod, Time now) {
  return pod.do_not_disrupt && (!pod.started || now - *pod.started < *pod.do_not_disrupt);
}

Ledger::Ledger(const Cluster& cluster, const Catalog& catalog, karpenter::TypeKnowledge& knowledge)
    : cluster_(cluster),
      snapshot_(cluster.snapshot()),
      catalog_(catalog),
      knowledge_(knowledge),
      allowance_(snapshot_),
      snapshot_nodes_(cluster.nodes().count) {
  reread_budgets();
  find_active_budgets();
  catch_up({});
}

void Ledger::reread_budgets() {
  budgets_by_namespace_.clear();
  for (std::size_t i = 0; i < snapshot_.disruption_budgets.size(); ++i)
    budgets_by_namespace_[snapshot_.disruption_budgets[i].ns].push_back(i);
  guards_ = {};
  for (const NodeId id : tenures_.ids()) summarise(id);
}

void Ledger::find_active_budgets() {
  static const NodeBudget closed{.nodes = {0, false}};  // which Karpenter takes a schedule that it cannot read for
  for (const NodePool& pool : snapshot_.pools) {
    std::vector<const NodeBudget*>& active = active_budgets_[&pool] = {};
    for (const NodeBudget& budget : pool.budgets) {
      const std::optional<Cron> cron = Cron::parse(budget.schedule);
      if (!cron || cron->fires_between(snapshot_.now - budget.duration.value_or(Duration{}), snapshot_.now))
        active.push_back(cron || (budget.schedule.empty() && !budget.duration) ? &budget : &closed);
    }
  }
}

void Ledger::review(const scheduler::EvictionAllowance& allowance) {
  bool flipped = has_timed_holds_;
  for (std::size_t i = 0; i < snapshot_.disruption_budgets.size(); ++i)
    flipped |= (allowance.left(i) > 0) != (allowance_.left(i) > 0);
  allowance_ = allowance;
  find_active_budgets();
  for (const NodeId id : flipped ? tenures_.ids() : IdRange<NodeId>{}) summarise(id);
}

void Ledger::reopen(NodeId node, Duration now) {
  tenures_.grow_to(node) = open(node, now, true);
  summarise(node);
}

void Ledger::look_for_drift() {
  for (const NodeId id : tenures_.ids()) {
    Tenure& tenure = tenures_[id];
    const TypeTable* table = tenure.pool != nullptr ? knowledge_.table_for(*tenure.pool) : nullptr;
    if (table == nullptr || tenure.drift) continue;
    const NodeClass& node_class = *find_named(snapshot_.node_classes, tenure.pool->node_class);
    tenure.drift = drift_of(nullptr, karpenter::NodeView(cluster_[id]).labels(), *tenure.pool, node_class);
    tenure.drifted_at = snapshot_.now;
  }
}

void Ledger::catch_up(Duration now) {
  for (const NodeId id : cluster_.nodes()) {
    if (id.index() == tenures_.size()) {
      tenures_.add(open(id, now, id.index() >= snapshot_nodes_));
      summarise(id);
    }
    Tenure& tenure = tenures_[id];
    if (tenure.version == cluster_[id].version) continue;
    const std::size_t pods_before = tenure.movable_pods;
    summarise(id);
    if (tenure.pool != nullptr && tenure.movable_pods != pods_before)
      tenure.consolidatable_at = tenure.rests_until = now + tenure.pool->consolidate_after.value_or(Duration{});
  }
}

Tenure Ledger::open(NodeId node, Duration now, bool launched) {
  const NodeState& state = cluster_[node];
  const Labels& labels = karpenter::NodeView(state).labels();
  const NodePool* pool = find_named(snapshot_.pools, labels.get(label::pool));
  const TypeTable* table = pool != nullptr ? knowledge_.table_for(*pool) : nullptr;
  Tenure tenure{.drifted_at = snapshot_.now};
  tenure.type = find_type(catalog_, labels.get(label::instance_type).text());
  tenure.price = price_of(labels, catalog_, table);
  if (table == nullptr || (state.claim == nullptr && !launched && !snapshot_.node_claims.empty())) return tenure;
  tenure.pool = pool;
  if (launched) {
    tenure.has_grace_period = pool->grace_period.has_value();
    tenure.consolidatable_at = tenure.rests_until = now + pool->consolidate_after.value_or(Duration{});
    return tenure;
  }
  tenure.drift = drift_of(state.claim, labels, *pool, table->node_class());
  if (state.claim != nullptr) read_claim(*state.claim, tenure);
  return tenure;
}

void Ledger::read_claim(const NodeClaim& claim, Tenure& tenure) const {
  tenure.has_grace_period = claim.has_grace_period;
  tenure.drifted_at = claim.drifted_at.value_or(snapshot_.now);
  if (claim.last_pod_event)
    tenure.rests_until = *claim.last_pod_event + tenure.pool->consolidate_after.value_or(Duration{}) - snapshot_.now;
  if (tenure.pool->consolidate_after == Duration{}) tenure.rests_until = {};
  if (!claim.consolidatable || tenure.pool->edited_wait) tenure.consolidatable_at = tenure.rests_until;
}

void Ledger::summarise(NodeId node) {
  Tenure& tenure = tenures_[node];
  tenure.version = cluster_[node].version;
  tenure.disruption_cost = 1;
  tenure.movable_pods = 0;
  tenure.movable_cpu = tenure.movable_memory = 0;
  tenure.blocked.reset();
  for (const PodId id : cluster_[node].pods) {
    const Pod& pod = *cluster_[id].pod;
    const std::optional<Hold> hold = hold_of(id);
    if (hold && (!tenure.blocked || hold->reason < tenure.blocked->reason)) tenure.blocked = hold;
    if (!needs_another_node(pod)) continue;
    tenure.disruption_cost += eviction_cost(pod);
    ++tenure.movable_pods;
    tenure.movable_cpu += cluster_.shape_of(id).requests.cpu;
    tenure.movable_memory += cluster_.shape_of(id).requests.memory;
  }
}

Ledger::Guard Ledger::guard_of(PodId id) {
  std::optional<Guard>& known = guards_.grow_to(id);
  if (known) return *known;
  Guard& guard = known.emplace();
  const Pod& pod = *cluster_[id].pod;
  const auto in_namespace = budgets_by_namespace_.find(pod.ns);
  if (stays_to_the_end(pod) || pod.owner.kind == WorkloadKind::Node || in_namespace == budgets_by_namespace_.end())
    return guard;
  for (const std::size_t i : in_namespace->second) {
    const std::optional<Selector>& selector = snapshot_.disruption_budgets[i].selector;
    if (selector && selector->matches(pod.labels) && guard.covering++ == 0) guard.budget = i;
  }
  return guard;
}

std::optional<Hold> Ledger::hold_of(PodId id) {
  const Pod& pod = *cluster_[id].pod;
  if (!pod.active() || (!pod.do_not_disrupt && budgets_by_namespace_.empty())) return std::nullopt;
  if (refuses_disruption(pod, snapshot_.now)) {
    has_timed_holds_ |= pod.do_not_disrupt != Duration::max();
    return Hold{KeepReason::DoNotDisruptPod, id};
  }
  const Guard guard = guard_of(id);
  if (guard.covering == 0) return std::nullopt;
  const DisruptionBudget& budget = snapshot_.disruption_budgets[guard.budget];
  const bool several = guard.covering > 1;  // which the eviction API refuses
  if (!several && ((budget.evicts_unhealthy && pod.unready) || allowance_.left(guard.budget) > 0)) return std::nullopt;
  return Hold{KeepReason::PodDisruptionBudget, id, &budget, guard.covering};
}

void Ledger::list_moving_pods(NodeId node, std::vector<PodId>& pods) {
  for (const PodId id : cluster_[node].pods) {
    if (!needs_another_node(*cluster_[id].pod)) continue;
    const std::optional<Hold> hold = hold_of(id);
    const bool never_yields = hold && (hold->count != 1 || forbids_all(*hold->budget));
    if (!never_yields) pods.push_back(id);
  }
}

std::optional<Hold> Ledger::standing_hold(NodeId node, bool for_drift) const {
  const NodeState& state = cluster_[node];
  const Tenure& tenure = tenures_[node];
  if (tenure.pool == nullptr || tenure.pool->is_static) return Hold{KeepReason::NotManaged};
  if (state.phase != NodePhase::Joined || state.leaving() || !karpenter::NodeView(state).initialized())
    return Hold{KeepReason::NotInitialized};
  if (state.node->do_not_disrupt) return Hold{KeepReason::DoNotDisruptNode};
  if (tenure.blocked && !(for_drift && tenure.has_grace_period)) return tenure.blocked;
  if (tenure.frozen || for_drift) return tenure.frozen;
  if (!tenure.pool->consolidate_after) return Hold{KeepReason::ConsolidationDisabled};
  if (tenure.is_empty()) return std::nullopt;
  if (tenure.pool->consolidation == ConsolidationPolicy::WhenEmpty) return Hold{KeepReason::WhenEmptyPolicy};
  return tenure.type == nullptr ? std::optional(Hold{KeepReason::UnknownPrice}) : std::nullopt;
}

std::map<const NodePool*, std::int64_t> Ledger::budgets(std::string_view reason, std::span<const NodeId> gone) const {
  std::map<const NodePool*, std::pair<std::int64_t, std::int64_t>>
      counts;  // of nodes, and of those that are out already
  for (const NodeId id : cluster_.nodes()) {
    const NodeState& state = cluster_[id];
    if (tenures_[id].pool == nullptr || state.phase != NodePhase::Joined || !karpenter::NodeView(state).initialized())
      continue;
    auto& [nodes, out] = counts[tenures_[id].pool];
    ++nodes;
    out += state.leaving() || !state.digest.ready ? 1 : 0;
  }
  for (const NodeId id : gone) --counts[tenures_[id].pool].first;
  std::map<const NodePool*, std::int64_t> allowed;
  for (const auto& [pool, active] : active_budgets_) {
    std::int64_t most = std::numeric_limits<std::int32_t>::max();
    for (const NodeBudget* budget : active) {
      if (budget->reasons.empty() || contains(budget->reasons, reason))
        most = std::min(most, budget->nodes.of(counts[pool].first));
    }
    allowed[pool] = std::max<std::int64_t>(most - counts[pool].second, 0);
  }
  return allowed;
}

}  // namespace sim::detail::disruption
