#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "sim/detail/karpenter/topology.hpp"

namespace sim::detail::karpenter {

using RelaxationId = Id<struct RelaxationTag>;

/// One rung of a pod's ladder of relaxations, ready to be tried against nodes.
struct Relaxation {
  RelaxationId id;
  Preferences preferences;
  SetId requirements;       ///< With the heaviest preference.
  SetId hard_requirements;  ///< Without it.
  std::vector<TopologyConstraint> by_host;
  std::vector<TopologyConstraint> by_domain;

  [[nodiscard]] bool admitted_on(Host host) const {
    return std::ranges::all_of(
        by_host, [&](const TopologyConstraint& each) { return each.group->admits(host, each.counts_itself); });
  }
};

/// What pods that look the same to Karpenter ask for.
struct PodData {
  const Shape* shape = nullptr;
  std::vector<SetId> volumes;  ///< Alternatives; at least one.
  std::vector<HostPort> ports;
  std::optional<Cause> objection;
  std::vector<Relaxation> relaxations;  ///< Grows as pods get further down it.
  bool fully_relaxed = false;
};

/// The node labels that a decision can ask about.
class KeysRead {
 public:
  /// Those of the DaemonSets, and of the affinity of running pods.
  KeysRead(const Cluster& cluster, std::span<const Daemon> daemons) : cluster_(cluster) {
    for (const Daemon& daemon : daemons) read_each(daemon.alternatives);
    for (const TermId term : IdRange<TermId>{cluster.shapes().term_count()}) read_topology(cluster.shapes()[term].key);
  }

  std::set<Symbol> for_pods(std::span<const PodId> pods) && {
    IdVector<ShapeId, std::uint8_t> seen(cluster_.shapes().size());
    for (const PodId id : pods) {
      for (const ClaimId claim : cluster_[id].claims) {
        if (is_usable(cluster_.storage()[claim])) read_each(places_of(cluster_.storage()[claim]));
      }
      if (std::exchange(seen[cluster_[id].shape], 1) == 0) read_spec(*cluster_.shape_of(id).spec);
    }
    return std::move(keys_);
  }

  /// Pods and volumes that are yet to be made included.
  std::set<Symbol> for_any_pod() && {
    for (const ShapeId id : IdRange<ShapeId>{cluster_.shapes().size()}) read_spec(*cluster_.shapes()[id].spec);
    for (const StorageClass& each : cluster_.snapshot().storage_classes) read_each(each.allowed_topologies);
    for (const Volume& volume : cluster_.snapshot().volumes) {
      if (!volume.local) read_each(volume.node_affinity);
    }
    keys_.insert(label::zone);
    return std::move(keys_);
  }

 private:
  template <class ByKey>
  void read(const ByKey& by_key) {
    for (const auto& entry : by_key) keys_.insert(canonical(entry.first));
  }
  void read_each(const std::vector<Selector>& selectors) {
    for (const Selector& each : selectors) read(each);
  }
  void read_topology(Symbol key) {
    if (key != label::hostname) keys_.insert(canonical(key));
  }
  void read_spec(const PodSpec& spec) {
    read(spec.node_selector);
    for (const NodeTerm& term : spec.required_nodes) read(term.labels);
    for (const NodeTerm& term : spec.preferred_nodes) read(term.labels);
    for (const SpreadConstraint& constraint : spec.spread) read_topology(constraint.topology_key);
  }

  const Cluster& cluster_;
  std::set<Symbol> keys_;
};

/// Sorts the pods of one decision into demands. They must come in the order of their ids.
class PodDataCache {
 public:
  PodDataCache(const Cluster& cluster, std::span<const PodId> pods, RequirementSets& sets)
      : pods_(pods.begin(), pods.end()) {
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::map<std::tuple<ShapeId, bool, std::vector<SetId>>, PodData*> known(&memory);
    of_pod_.reserve(pods.size());
    const Storage& storage = cluster.storage();
    for (const PodId id : pods) {
      const PodState& pod = cluster[id];
      std::vector<SetId> volumes;  // left empty if a claim cannot be used
      if (pod.claims.empty()) {
        volumes = {RequirementSets::anything};
      } else if (std::ranges::all_of(pod.claims, [&](ClaimId claim) { return is_usable(storage[claim]); })) {
        volumes = map_to_vector(volume_alternatives(storage, pod.claims),
                                [&](const Selector& each) { return sets.intern(each); });
      }
      PodData*& pod_data = known[{pod.shape, !pod.node, volumes}];
      if (pod_data == nullptr) {
        const Shape& shape = cluster.shape_of(id);
        // Karpenter screens only the pods that are pending, and not those that it means to evict.
        const bool screened = !pod.node || shape.spec->claims_devices;
        pod_data = &pod_data_cache_.emplace_back(
            PodData{&shape, volumes, ports_of(*shape.spec), screened ? objection_to(*shape.spec) : std::nullopt, {}});
        if (volumes.empty())
          pod_data->objection = {PendingReason::ClaimNotBound, "one of its volumes is missing or being deleted"};
      }
      of_pod_.push_back(pod_data);
    }
  }

  /// Null for a pod that is not part of the decision.
  [[nodiscard]] PodData* of(PodId pod) const {
    const auto at = std::lower_bound(pods_.begin(), pods_.end(), pod);
    return at != pods_.end() && *at == pod ? of_pod_[static_cast<std::size_t>(at - pods_.begin())] : nullptr;
  }
  /// In the order of their first pods.
  std::deque<PodData>& all() { return pod_data_cache_; }

 private:
  std::deque<PodData> pod_data_cache_;
  std::vector<PodId> pods_;
  std::vector<PodData*> of_pod_;  // beside `pods_`
};

/// Applies a pod's volumes and domain rules to nodes' requirements. Between two placements the answer depends only on
/// those requirements, which most nodes share, so it is worked out once for each set.
class Narrower {
 public:
  Narrower(RequirementSets& sets, TieBreaker& tie_breaker) : sets_(sets), tie_breaker_(tie_breaker) {}

  /// Forgets the answers for the previous attempt.
  void begin(const Relaxation& relaxation) {
    relaxation_ = &relaxation;
    ++epoch_;
  }

  /// `node` already has the pod's own requirements. Returns nothing if the pod cannot go there.
  SetId narrow(SetId node, SetId volumes, Unmentioned unmentioned) {
    node = sets_.narrow(node, volumes, unmentioned);
    if (!node || relaxation_->by_domain.empty()) return node;
    Answer& answer = answers_.grow_to(node);
    if (answer.epoch == epoch_ && answer.unmentioned == unmentioned) return answer.set;
    const SetId confined = confine(node, relaxation_->by_domain, relaxation_->hard_requirements, unmentioned);
    // Each node gets its own throw of the dice.
    if (!confined || !tie_breaker_.seeded()) answer = {epoch_, unmentioned, confined};
    return confined;
  }

  /// Each group chooses without regard to the others, so two that could be met together may still clash.
  SetId confine(SetId node, std::span<const TopologyConstraint> constraints, SetId pod, Unmentioned unmentioned) {
    SetId confined = node;
    for (const TopologyConstraint& each : constraints) {
      const SetId domains = each.group->confine(sets_[pod], sets_[node], each.counts_itself, sets_, tie_breaker_);
      if (!domains) return {};
      confined = sets_.both(confined, domains);
    }
    return sets_.compatible(node, confined, unmentioned) ? confined : SetId{};
  }

 private:
  struct Answer {
    std::uint64_t epoch = 0;
    Unmentioned unmentioned = Unmentioned::Absent;
    SetId set;
  };

  RequirementSets& sets_;
  TieBreaker& tie_breaker_;
  const Relaxation* relaxation_ = nullptr;
  std::uint64_t epoch_ = 0;
  IdVector<SetId, Answer> answers_;
};

}  // namespace sim::detail::karpenter
