#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "sim/detail/karpenter/cluster_state.hpp"
#include "sim/detail/karpenter/planned_node_claims.hpp"

namespace sim::detail::karpenter {

/// The nodes that a consolidation or drift simulation treats as removed.
struct SimulatedRemoval {
  std::span<const NodeId> absent;
  const IdVector<NodeId, std::uint8_t>* excluded_targets = nullptr;  ///< Nodes that evicted pods may not go to.
  bool stops_at_second_node = false;
  bool drops_other_pods = false;  ///< The absent nodes' other pods also disappear, and need no new place.
};

/// One decision of Karpenter's provisioner: which pods it expects on which nodes, and which nodes it asks for.
/// It reads the cluster, which must not change while the decision is made or examined.
class Provisioner {
 public:
  /// `pods` must be sorted by id. Making another decision from `cluster_state` invalidates this one.
  Provisioner(ClusterState& cluster_state, TieBreaker& tie_breaker, std::span<const PodId> pods,
              const SimulatedRemoval& removal = {})
      : cluster_state_(cluster_state),
        cluster_(cluster_state.cluster),
        settings_(cluster_.snapshot().karpenter),
        sets_(cluster_state.sets),
        pod_data_cache_(cluster_, pods, sets_),
        topology_(cluster_, cluster_state.kinds, cluster_state.pool_domains, sets_, remaining_pods_of(removal, pods)),
        narrower_(sets_, tie_breaker),
        new_node_claims_(sets_, narrower_, topology_, tie_breaker, cluster_state.ec2.reserved()) {
    cluster_state.begin_trial(removal.absent);
    std::ranges::copy_if(pods, std::back_inserter(unplaced_), [&](PodId pod) {
      return cluster_state.node_templates.empty() || pod_data_cache_.of(pod)->validation_error;
    });
    if (cluster_state.node_templates.empty()) return;
    for (PodData& pod_data : pod_data_cache_.all()) {
      if (!pod_data.validation_error) topology_.add_inverse_groups(*pod_data.shape);
    }
    for (PodData& pod_data : pod_data_cache_.all()) {
      if (!pod_data.validation_error)
        add_relaxation(pod_data, Preferences(*pod_data.shape->spec, settings_.ignore_preferences));
    }
    plan(largest_first(pods), removal);
  }

  [[nodiscard]] const std::vector<PlannedNodeClaim>& new_node_claims() const { return new_node_claims_.all(); }
  [[nodiscard]] const Selector& requirements_of(const PlannedNodeClaim& node_claim) const {
    return sets_[node_claim.requirements];
  }
  /// The pods that Karpenter expects kube-scheduler to put on running or starting nodes.
  [[nodiscard]] const std::vector<std::pair<PodId, NodeId>>& nominations() const { return nominations_; }
  [[nodiscard]] const std::vector<PodId>& unplaced() const { return unplaced_; }

  // For examining the decision.
  [[nodiscard]] const PodData* pod_data_of(PodId pod) const { return pod_data_cache_.of(pod); }
  std::deque<NodeClaimTemplate>& node_templates() { return cluster_state_.node_templates; }
  RequirementSets& sets() { return sets_; }
  Narrower& narrower() { return narrower_; }

 private:
  [[nodiscard]] RemainingPods remaining_pods_of(const SimulatedRemoval& removal, std::span<const PodId> moving) const {
    const auto stays = [&](PodId pod) { return !removal.drops_other_pods && !std::ranges::binary_search(moving, pod); };
    RemainingPods remaining;
    for (const NodeId node : removal.absent) remaining[node] = filtered(cluster_[node].pods, stays);
    return remaining;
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
      if (!pod_data_cache_.of(id)->validation_error)
        keys.push_back({requests.cpu, requests.memory, pod.created, pod.uid, id});
    }
    std::ranges::sort(keys, [](const Key& a, const Key& b) {
      return std::tie(b.cpu, b.memory, a.created, a.uid, a.pod) < std::tie(a.cpu, a.memory, b.created, b.uid, b.pod);
    });
    return map_to_vector(keys, &Key::pod);
  }

  /// A pod that fits nowhere goes to the back of the queue, since placing other pods may unblock it. The decision ends
  /// when every remaining pod has failed since the last placement.
  void plan(const std::vector<PodId>& pods, const SimulatedRemoval& removal) {
    std::deque<PodId> queue(pods.begin(), pods.end());
    for (std::size_t failures = 0; failures < queue.size();) {
      if (removal.stops_at_second_node && new_node_claims_.all().size() > 1) return;
      const PodId pod = queue.front();
      const NodeId current_node = cluster_[pod].node;
      queue.pop_front();
      if (place(pod, current_node && !cluster_[current_node].leaving() ? removal.excluded_targets : nullptr)) {
        failures = 0;
      } else {
        queue.push_back(pod);
        ++failures;
      }
    }
    append(unplaced_, queue);
  }

  bool place(PodId pod, const IdVector<NodeId, std::uint8_t>* closed) {
    PodData& pod_data = *pod_data_cache_.of(pod);
    for (std::size_t level = 0; level < pod_data.relaxations.size() || relax_further(pod_data); ++level) {
      const Relaxation& relaxation = pod_data.relaxations[level];
      narrower_.begin(relaxation);
      if (const NodeId node = cluster_state_.existing.place(pod, pod_data, relaxation, narrower_, topology_, closed)) {
        nominations_.emplace_back(pod, node);
        return true;
      }
      if (new_node_claims_.join(pod, pod_data, relaxation)) return true;
      for (NodeClaimTemplate& node_template : cluster_state_.node_templates) {
        const auto outcome =
            new_node_claims_.open(node_template, pod, pod_data, relaxation, settings_.best_effort_min_values);
        if (outcome == PlannedNodeClaims::Outcome::Placed) return true;
        if (outcome == PlannedNodeClaims::Outcome::ReservationHeld) return false;
      }
    }
    return false;
  }

  bool relax_further(PodData& pod_data) {
    if (pod_data.fully_relaxed) return false;
    Preferences preferences = pod_data.relaxations.back().preferences;
    pod_data.fully_relaxed = !preferences.relax(cluster_state_.soft_taints);
    if (!pod_data.fully_relaxed) add_relaxation(pod_data, std::move(preferences));
    return !pod_data.fully_relaxed;
  }

  void add_relaxation(PodData& pod_data, Preferences preferences) {
    Relaxation& relaxation = pod_data.relaxations.emplace_back(
        Relaxation{.id = RelaxationId(relaxation_count_++), .preferences = std::move(preferences)});
    relaxation.requirements = sets_.intern(relaxation.preferences.node_requirements());
    relaxation.hard_requirements = sets_.intern(relaxation.preferences.alternatives().front());
    for (const TopologyConstraint& each : topology_.constraints(*pod_data.shape, relaxation.preferences)) {
      (each.group->by_host() ? relaxation.by_host : relaxation.by_domain).push_back(each);
    }
  }

  ClusterState& cluster_state_;
  const Cluster& cluster_;
  const KarpenterSettings& settings_;
  RequirementSets& sets_;
  PodDataCache pod_data_cache_;
  Topology topology_;
  Narrower narrower_;
  PlannedNodeClaims new_node_claims_;
  std::vector<std::pair<PodId, NodeId>> nominations_;
  std::vector<PodId> unplaced_;
  std::size_t relaxation_count_ = 0;
};

}  // namespace sim::detail::karpenter
