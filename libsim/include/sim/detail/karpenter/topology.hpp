#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory_resource>
#include <set>
#include <span>
#include <vector>

#include "sim/detail/karpenter/node_kinds.hpp"
#include "sim/detail/karpenter/pool_domains.hpp"
#include "sim/detail/karpenter/preferences.hpp"
#include "sim/detail/karpenter/topology_group.hpp"

namespace sim::detail::karpenter {

/// A group that a pod must obey.
struct TopologyConstraint {
  TopologyGroup* group = nullptr;
  bool counts_itself = false;
  bool required = true;
};

/// For each node that a simulation removes, the pods that are not moved. Topology groups still count them.
using RemainingPods = FlatMap<NodeId, std::vector<PodId>>;

/// The spread and affinity groups of one decision. A group starts from the running pods, and then counts planned pods.
/// A group that is first created when a pod is relaxed therefore misses the pods planned before it.
class Topology {
 public:
  Topology(const Cluster& cluster, const NodeKinds& kinds, PoolDomains& pool_domains, RequirementSets& sets,
           RemainingPods remaining_pods)
      : cluster_(cluster),
        shapes_(cluster.shapes()),
        kinds_(kinds),
        pool_domains_(pool_domains),
        sets_(sets),
        remaining_pods_(std::move(remaining_pods)),
        lists_(shapes_.query_count()),
        inverse_groups_(shapes_.term_count()) {}

  /// Registers a pod's required anti-affinity terms. Call it for every pod before the first call of `constraints`.
  void add_inverse_groups(const Shape& shape) {
    for (const TermId id : shape.terms) {
      if (is_required_anti(id)) inverse_group(id, shape);
    }
  }

  std::vector<TopologyConstraint> constraints(const Shape& shape, const Preferences& preferences) {
    std::vector<TopologyConstraint> all;
    const auto add = [&](TopologyGroup& group, bool required) {
      all.push_back({&group, shape.is_selected_by(group.query()), required});
    };
    for (const std::size_t i : preferences.spread()) {
      add(spread_group(shape.spec->spread[i], shape.spread[i], preferences), shape.spec->spread[i].required);
    }
    for (const std::size_t i : preferences.affinity()) {
      add(affinity_group(shapes_[shape.terms[i]], preferences), shapes_[shape.terms[i]].required());
    }
    shapes_.for_each_term_selecting(shape, [&](TermId id) {
      if (is_required_anti(id) && (inverse_groups_[id] != nullptr || !cluster_.holders(id).empty()))
        add(inverse_group(id, shape), true);
    });
    return all;
  }

  void record(const Shape& shape, std::span<const Taint> taints, SetId node, Host host) {
    for (const QueryId query : shape.selected_by) {
      for (const Counter& counter : counters_[lists_[query]]) {
        if (passes(counter.filter, taints, node)) counter.group->record(sets_[node], host);
      }
    }
    for (const TermId id : shape.terms) {
      if (inverse_groups_[id] != nullptr) inverse_groups_[id]->record(sets_[node], host);
    }
  }

 private:
  /// Which nodes a spread group counts.
  struct NodeFilter {
    std::vector<SetId> alternatives;                     // empty means every node
    std::optional<std::vector<Toleration>> tolerations;  // nullopt means that taints are ignored
  };

  struct Counter {
    TopologyGroup* group;
    NodeFilter filter;
  };

  /// Pods with the same identity share a group. As upstream, it has the keys of their node selectors but neither the
  /// values nor `minDomains`, so the first pod decides those for all.
  struct Identity {
    GroupKind kind;
    Symbol key;
    QueryId query;
    std::int32_t max_skew = 0;
    bool honor_node_affinity = false;
    bool honor_node_taints = false;
    std::vector<Toleration> tolerations;
    std::set<std::vector<Symbol>> selector_keys;

    auto operator<=>(const Identity&) const = default;
  };

  [[nodiscard]] bool is_required_anti(TermId id) const { return shapes_[id].anti && shapes_[id].required(); }

  bool passes(const NodeFilter& filter, std::span<const Taint> taints, SetId node) {
    const auto suits = [&](SetId wanted) { return sets_.compatible(node, wanted, Unmentioned::Absent); };
    return (filter.alternatives.empty() || std::ranges::any_of(filter.alternatives, suits)) &&
           (!filter.tolerations || tolerates_all(*filter.tolerations, taints));
  }

  TopologyGroup& spread_group(const SpreadConstraint& constraint, QueryId query, const Preferences& preferences) {
    Identity identity{GroupKind::Spread,
                      constraint.topology_key,
                      query,
                      constraint.max_skew,
                      constraint.honor_node_affinity,
                      constraint.honor_node_taints,
                      preferences.tolerations(),
                      {}};
    std::sort(identity.tolerations.begin(), identity.tolerations.end());
    for (const Selector& alternative : preferences.alternatives()) {
      std::vector<Symbol> keys;
      for (const auto& [key, requirement] : alternative) keys.push_back(key);
      // Upstream combines the terms' hashes by exclusive or, so two with the same keys cancel.
      if (identity.selector_keys.erase(keys) == 0) identity.selector_keys.insert(keys);
    }
    TopologyGroup*& group = by_identity_[std::move(identity)];
    if (group != nullptr) return *group;

    NodeFilter filter;
    if (constraint.honor_node_taints) filter.tolerations = preferences.tolerations();
    if (constraint.honor_node_affinity) {
      filter.alternatives =
          map_to_vector(preferences.alternatives(), [&](const Selector& each) { return sets_.intern(each); });
    }
    group = &groups_.emplace_back(&memory_, GroupKind::Spread, constraint.topology_key, query, constraint.max_skew,
                                  constraint.min_domains);
    add_pool_domains(*group, filter.tolerations ? &*filter.tolerations : nullptr);
    start_counting(*group, std::move(filter));
    return *group;
  }

  TopologyGroup& affinity_group(const Term& term, const Preferences& preferences) {
    const GroupKind kind = term.anti ? GroupKind::AntiAffinity : GroupKind::Affinity;
    TopologyGroup*& group = by_identity_[{.kind = kind, .key = term.key, .query = term.query}];
    if (group != nullptr) return *group;
    group = &groups_.emplace_back(&memory_, kind, term.key, term.query);
    add_pool_domains(*group, &preferences.tolerations());
    start_counting(*group, {});
    return *group;
  }

  /// The group that counts the pods with a required anti-affinity term, which the pods that it selects must avoid.
  TopologyGroup& inverse_group(TermId id, const Shape& fallback_holder) {
    if (inverse_groups_[id] != nullptr) return *inverse_groups_[id];
    TopologyGroup& group = *(inverse_groups_[id] = &groups_.emplace_back(&memory_, GroupKind::AntiAffinity,
                                                                         shapes_[id].key, shapes_[id].query));
    const Shape* holder = &fallback_holder;
    for (const auto& [node, count] : cluster_.holders(id)) {
      const std::int32_t pods =
          staying_on(node, count.all, [&](const Shape& shape) { return contains(shape.terms, id); });
      if (pods == 0) continue;
      count_on(group, node, pods);
      if (holder != &fallback_holder || group.by_host()) continue;
      holder = &cluster_.shape_of(
          *find_if(cluster_[node].pods, [&](PodId pod) { return contains(cluster_.shape_of(pod).terms, id); }));
    }
    add_pool_domains(group, &holder->spec->tolerations);
    return group;
  }

  void add_pool_domains(TopologyGroup& group, const std::vector<Toleration>* tolerations) {
    if (group.by_host()) return;
    for (const auto& [value, pool] : pool_domains_[group.key()]) {
      if (tolerations == nullptr || tolerates_all(*tolerations, pool->taints)) group.add(value, 0);
    }
  }

  void start_counting(TopologyGroup& group, NodeFilter filter) {
    const auto included = [&](const NodeKind& kind) { return passes(filter, kind.taints, kind.requirements); };
    if (!group.by_host()) {
      for (const NodeKind& kind : kinds_.all()) {
        const Symbol* value = kind.labels.find(group.key());
        if (kind.in_service > 0 && value != nullptr && included(kind)) group.add(*value, 0);
      }
    }
    // A rule without a selector counts every running pod of its namespaces, and no planned one.
    const Query& query = shapes_[group.query()];
    const QueryId counted = query.selector ? group.query() : query.whole_namespaces;
    for (const auto& [node, count] : cluster_.selected(counted)) {
      const std::int32_t pods =
          staying_on(node, count.staying, [&](const Shape& shape) { return shape.is_selected_by(counted); });
      if (kinds_.of(node) && pods > 0 && included(kinds_[kinds_.of(node)])) count_on(group, node, pods);
    }
    std::uint32_t& list = lists_[group.query()];
    if (list == 0) {
      list = static_cast<std::uint32_t>(counters_.size());
      counters_.emplace_back();
    }
    counters_[list].push_back({&group, std::move(filter)});
  }

  template <class Test>
  [[nodiscard]] std::int32_t staying_on(NodeId node, std::int32_t usual, Test counts) const {
    const std::vector<PodId>* left = remaining_pods_.find(node);
    if (left == nullptr) return usual;
    return static_cast<std::int32_t>(std::ranges::count_if(
        *left, [&](PodId pod) { return !cluster_[pod].pod->terminating && counts(cluster_.shape_of(pod)); }));
  }

  void count_on(TopologyGroup& group, NodeId id, std::int32_t pods) const {
    const Symbol* value = cluster_[id].label_value(group.key());
    if (group.by_host()) {
      group.add(host_named(value != nullptr ? *value : cluster_[id].node->name), pods);
    } else if (value != nullptr) {
      group.add(*value, pods);
    }
  }

  const Cluster& cluster_;
  const Shapes& shapes_;
  const NodeKinds& kinds_;
  PoolDomains& pool_domains_;
  RequirementSets& sets_;
  RemainingPods remaining_pods_;
  std::pmr::monotonic_buffer_resource memory_;  // a replay makes and drops millions of small groups
  std::pmr::deque<TopologyGroup> groups_{&memory_};
  std::pmr::map<Identity, TopologyGroup*> by_identity_{&memory_};
  // Indexes into `counters_`. A simulation uses few of the queries; the rest share list 0, which is empty.
  IdVector<QueryId, std::uint32_t> lists_;
  std::pmr::vector<std::pmr::vector<Counter>> counters_{1, &memory_};
  IdVector<TermId, TopologyGroup*> inverse_groups_;
};

}  // namespace sim::detail::karpenter
