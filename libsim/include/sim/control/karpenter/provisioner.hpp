#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/control/karpenter/drafts.hpp"
#include "sim/control/karpenter/existing_nodes.hpp"
#include "sim/control/karpenter/type_knowledge.hpp"

namespace sim::detail::karpenter {

/// Whether Karpenter launches nodes for pending pods from this pool.
inline bool is_in_service(const NodePool& pool, const Snapshot& snapshot) {
  const NodeClass* node_class = find_named(snapshot.node_classes, pool.node_class);
  return !pool.is_static && !pool.terminating && !pool.not_ready && node_class != nullptr && !node_class->not_ready;
}

/// One decision of Karpenter's provisioner: which pods it expects on which nodes, and which nodes it asks for.
/// It reads the cluster, which must not change while the decision is made or examined.
class Provisioner {
 public:
  Provisioner(const Cluster& cluster, TypeKnowledge& knowledge, const Ec2& ec2, Symbols& symbols, Dice& dice,
              std::span<const PodId> pods)
      : cluster_(cluster),
        settings_(cluster.snapshot().karpenter),
        daemons_(find_daemons(cluster)),
        demands_(cluster, pods, sets_),
        kinds_(cluster, demands_.keys_read(cluster.shapes(), sets_, daemons_), sets_),
        topology_(cluster, kinds_, pool_domains_, sets_),
        narrower_(sets_, dice),
        drafts_(sets_, narrower_, topology_, dice, ec2.reserved()) {
    draw_blueprints(knowledge, ec2, symbols.intern("(new node)"));
    if (!pools_in_service_) return;
    existing_.emplace(cluster, kinds_, daemons_, sets_);
    for (Demand& demand : demands_.all()) {
      if (!demand.objection) topology_.announce(*demand.shape);
    }
    for (Demand& demand : demands_.all()) {
      if (!demand.objection) add_rung(demand, Wishes(*demand.shape->spec, settings_.ignore_preferences));
    }
    plan(largest_first(pods));
  }

  [[nodiscard]] const std::vector<Draft>& drafts() const { return drafts_.all(); }
  /// The pods that it expects kube-scheduler to put on nodes that run or are starting.
  [[nodiscard]] const std::vector<std::pair<PodId, NodeId>>& nominations() const { return nominations_; }

  // For examining the decision.
  [[nodiscard]] const Demand* demand_of(PodId pod) const { return demands_.of(pod); }
  std::deque<Blueprint>& blueprints() { return blueprints_; }
  RequirementSets& sets() { return sets_; }
  Narrower& narrower() { return narrower_; }

 private:
  void draw_blueprints(TypeKnowledge& knowledge, const Ec2& ec2, Symbol placeholder) {
    auto pools = map_to_vector(cluster_.snapshot().pools, [](const NodePool& pool) { return &pool; });
    // Equal weights are ordered by name, from Z to A.
    std::ranges::sort(pools, std::greater{},
                      [](const NodePool* pool) { return std::pair(pool->weight, pool->name.text()); });
    for (const NodePool* pool : pools) {
      if (!is_in_service(*pool, cluster_.snapshot())) continue;
      pools_in_service_ = true;
      soft_taints_ |= std::ranges::count(pool->taints, TaintEffect::PreferNoSchedule, &Taint::effect) > 0;
      TypeTable& table = *knowledge.table_for(*pool);
      pool_domains_.add_pool(*pool, table);
      blueprints_.emplace_back(*pool, table, ec2, sets_, placeholder).set_daemons(daemons_);
    }
    for (const NodeId id : cluster_.nodes()) {
      if (!NodeView::counts(cluster_[id])) continue;
      const NodeView view(cluster_[id]);
      const Symbol pool = view.labels().get(label::pool);
      for (Blueprint& blueprint : blueprints_) {
        if (blueprint.pool().name == pool) blueprint.charge_running(view.capacity());
      }
    }
  }

  [[nodiscard]] std::vector<PodId> largest_first(std::span<const PodId> pods) const {
    struct Key {
      std::int64_t cpu;
      std::int64_t memory;
      Time created;
      std::string_view uid;
      PodId pod;
    };
    std::vector<Key> keys;
    keys.reserve(pods.size());
    for (const PodId id : pods) {
      const Resources& requests = cluster_.shape_of(id).requests;
      const Pod& pod = *cluster_[id].pod;
      if (!demands_.of(id)->objection) keys.push_back({requests.cpu, requests.memory, pod.created, pod.uid, id});
    }
    std::ranges::sort(keys, [](const Key& a, const Key& b) {
      return std::tie(b.cpu, b.memory, a.created, a.uid, a.pod) < std::tie(a.cpu, a.memory, b.created, b.uid, b.pod);
    });
    return map_to_vector(keys, &Key::pod);
  }

  /// A pod that fits nowhere goes to the back, since later pods may open a way for it. The decision ends when every
  /// pod that is left has failed since the last one was placed.
  void plan(const std::vector<PodId>& pods) {
    std::deque<PodId> queue(pods.begin(), pods.end());
    for (std::size_t failures = 0; failures < queue.size();) {
      const PodId pod = queue.front();
      queue.pop_front();
      if (place(pod)) {
        failures = 0;
      } else {
        queue.push_back(pod);
        ++failures;
      }
    }
  }

  bool place(PodId pod) {
    Demand& demand = *demands_.of(pod);
    for (std::size_t rung = 0; rung < demand.ladder.size() || extend_ladder(demand); ++rung) {
      const Attempt& attempt = demand.ladder[rung];
      narrower_.begin(attempt);
      if (const NodeId node = existing_->place(pod, demand, attempt, narrower_, topology_)) {
        nominations_.emplace_back(pod, node);
        return true;
      }
      if (drafts_.join(pod, demand, attempt)) return true;
      for (Blueprint& blueprint : blueprints_) {
        const auto outcome = drafts_.open(blueprint, pod, demand, attempt, settings_.best_effort_min_values);
        if (outcome == Drafts::Outcome::Placed) return true;
        if (outcome == Drafts::Outcome::ReservationHeld) return false;
      }
    }
    return false;
  }

  bool extend_ladder(Demand& demand) {
    if (demand.ladder_complete) return false;
    Wishes wishes = demand.ladder.back().wishes;
    demand.ladder_complete = !wishes.relax(soft_taints_);
    if (!demand.ladder_complete) add_rung(demand, std::move(wishes));
    return !demand.ladder_complete;
  }

  void add_rung(Demand& demand, Wishes wishes) {
    Attempt& attempt = demand.ladder.emplace_back(Attempt{.id = AttemptId(attempts_++), .wishes = std::move(wishes)});
    attempt.requirements = sets_.intern(attempt.wishes.node_requirements());
    attempt.hard_requirements = sets_.intern(attempt.wishes.alternatives().front());
    for (const Obligation& each : topology_.obligations(*demand.shape, attempt.wishes)) {
      (each.group->by_host() ? attempt.by_host : attempt.by_domain).push_back(each);
    }
  }

  const Cluster& cluster_;
  const KarpenterSettings& settings_;
  RequirementSets sets_;
  std::vector<Daemon> daemons_;
  Demands demands_;
  NodeKinds kinds_;
  PoolDomains pool_domains_;
  Topology topology_;
  Narrower narrower_;
  std::deque<Blueprint> blueprints_;  // in the order in which they are tried
  std::optional<ExistingNodes> existing_;
  Drafts drafts_;
  std::vector<std::pair<PodId, NodeId>> nominations_;
  std::size_t attempts_ = 0;
  bool pools_in_service_ = false;
  bool soft_taints_ = false;
};

}  // namespace sim::detail::karpenter
