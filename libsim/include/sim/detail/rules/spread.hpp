#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/detail/rules/domains.hpp"
#include "sim/detail/rules/node_fit.hpp"

namespace sim::detail {

/// The number of matching pods in each domain of one spread constraint, as kube-scheduler counts them.
class SpreadCounts {
 public:
  /// Only nodes that have all the keys of `also_needed` count.
  SpreadCounts(Domains& domains, const Shape& shape, const SpreadConstraint& constraint, QueryId query,
               std::span<const DomainMap* const> also_needed)
      : constraint_(&constraint), map_(&domains[constraint.topology_key]), counts_(map_->size, unused) {
    const Cluster& cluster = domains.cluster();
    self_ = shape.is_selected_by(query) ? 1 : 0;
    counted_ = IdVector<NodeId, std::uint8_t>(map_->of.size());
    const bool any_node =
        !constraint.honor_node_taints && shape.spec->node_selector.empty() && shape.spec->required_nodes.empty();
    for (const NodeId id : cluster.nodes()) {
      if (!map_->of[id] || (!any_node && !includes(*shape.spec, *cluster[id].node))) continue;
      if (std::ranges::any_of(also_needed, [&](const DomainMap* other) { return !other->of[id]; })) continue;
      counted_[id] = 1;
      counts_[map_->of[id]] = 0;
    }
    // An empty selector matches the pod itself, but counts no other.
    const auto& selector = cluster.shapes()[query].selector;
    if (selector && !selector->empty()) query_ = query;
    if (query_) {
      for (const auto& [node, count] : cluster.selected(query_)) {
        if (counted_[node] != 0) counts_[map_->of[node]] += count.staying;
      }
    }
    find_floor();
  }

  [[nodiscard]] const SpreadConstraint& constraint() const { return *constraint_; }
  [[nodiscard]] const DomainMap& map() const { return *map_; }
  [[nodiscard]] QueryId query() const { return query_; }
  [[nodiscard]] bool counts_itself() const { return query_ && self_ > 0; }
  [[nodiscard]] bool takes_part(NodeId node) const { return counted_[node] != 0; }

  [[nodiscard]] std::int32_t count(DomainId domain) const { return counts_[domain] == unused ? 0 : counts_[domain]; }

  [[nodiscard]] Refusal check(NodeId node) const {
    const DomainId domain = map_->of[node];
    if (!domain) return Rule::SpreadKeyMissing;
    return count(domain) + self_ - floor_ > constraint_->max_skew ? Refusal(Rule::Spread) : Refusal();
  }

  /// Accounts for a non-terminating pod that is added to a node or removed from it.
  void adjust(const Shape& pod, NodeId node, std::int32_t change) {
    if (!query_ || counted_[node] == 0 || !pod.is_selected_by(query_)) return;
    counts_[map_->of[node]] += change;
    if (constraint_->required) find_floor();
  }

 private:
  static constexpr std::int32_t unused = std::numeric_limits<std::int32_t>::max();

  [[nodiscard]] bool includes(const PodSpec& spec, const Node& node) const {
    return (!constraint_->honor_node_affinity || selects(spec, node)) &&
           (!constraint_->honor_node_taints || blocking_taint(spec.tolerations, node.taints) == nullptr);
  }

  void find_floor() {
    const auto domains = std::ranges::count_if(counts_, [](std::int32_t count) { return count != unused; });
    floor_ = domains < constraint_->min_domains ? 0 : std::ranges::min(counts_);
  }

  const SpreadConstraint* constraint_;
  const DomainMap* map_;
  IdVector<DomainId, std::int32_t> counts_;
  IdVector<NodeId, std::uint8_t> counted_;
  QueryId query_;
  std::int32_t self_ = 0;
  std::int32_t floor_ = 0;
};

/// The counts for either the hard or the soft `constraints`. `queries` is parallel to `constraints`.
inline std::vector<SpreadCounts> count_spread(Domains& domains, const Shape& shape,
                                              const std::vector<SpreadConstraint>& constraints,
                                              const std::vector<QueryId>& queries, bool required) {
  std::vector<const DomainMap*> keys;
  for (const SpreadConstraint& constraint : constraints) {
    if (constraint.required == required) keys.push_back(&domains[constraint.topology_key]);
  }
  std::vector<SpreadCounts> counts;
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    if (constraints[i].required == required) counts.emplace_back(domains, shape, constraints[i], queries[i], keys);
  }
  return counts;
}

/// The counts for a pod's own hard or soft constraints.
inline std::vector<SpreadCounts> count_spread(Domains& domains, const Shape& shape, bool required) {
  return count_spread(domains, shape, shape.spec->spread, shape.spread, required);
}

}  // namespace sim::detail
