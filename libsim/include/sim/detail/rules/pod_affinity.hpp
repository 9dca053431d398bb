#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/detail/rules/domains.hpp"
#include "sim/detail/rules/refusal.hpp"

namespace sim::detail {

/// A weighted count of pods in each domain, over one or more topology keys.
class DomainSums {
 public:
  /// Counts the pods that a query selects.
  void add_selected(Domains& domains, QueryId query, Symbol key, std::int64_t weight = 1) {
    add_source({.query = query, .column = column_for(domains[key]), .weight = weight},
               domains.cluster().selected(query));
  }
  /// Counts the pods that have an affinity term.
  void add_holders(Domains& domains, TermId term, std::int64_t weight = 1) {
    const Cluster& cluster = domains.cluster();
    add_source({.term = term, .column = column_for(domains[cluster.shapes()[term].key]), .weight = weight},
               cluster.holders(term));
  }

  void adjust(const Shape& pod, NodeId node, std::int64_t change) {
    for (const Source& each : sources_) {
      add(each, node,
          change *
              (each.query ? std::int64_t{pod.is_selected_by(each.query)} : std::ranges::count(pod.terms, each.term)));
    }
  }

  /// The sum over the domains that the node is in.
  [[nodiscard]] std::int64_t at(NodeId node) const {
    std::int64_t sum = 0;
    for (const Column& column : columns_) {
      if (const DomainId domain = column.map->of[node]) sum += column.sums[domain];
    }
    return sum;
  }

  [[nodiscard]] bool has_every_key(NodeId node) const {
    return std::ranges::all_of(columns_, [&](const Column& column) { return static_cast<bool>(column.map->of[node]); });
  }
  [[nodiscard]] std::int64_t total() const { return total_; }
  [[nodiscard]] bool empty() const { return sources_.empty(); }

 private:
  struct Column {
    const DomainMap* map;
    IdVector<DomainId, std::int64_t> sums;
  };
  struct Source {
    QueryId query;
    TermId term;
    std::size_t column = 0;
    std::int64_t weight = 0;
  };

  std::size_t column_for(const DomainMap& map) {
    const auto index = static_cast<std::size_t>(std::ranges::find(columns_, &map, &Column::map) - columns_.begin());
    if (index == columns_.size()) columns_.push_back({&map, IdVector<DomainId, std::int64_t>(map.size)});
    return index;
  }

  void add_source(const Source& source, const Tally& tally) {
    sources_.push_back(source);
    for (const auto& [node, count] : tally) add(source, node, count.all);
  }

  void add(const Source& source, NodeId node, std::int64_t pods) {
    Column& column = columns_[source.column];
    if (const DomainId domain = column.map->of[node]) {
      column.sums[domain] += pods * source.weight;
      total_ += pods * source.weight;
    }
  }

  std::vector<Column> columns_;
  std::vector<Source> sources_;
  std::int64_t total_ = 0;
};

/// Required affinity and anti-affinity between a pod of one shape and the pods on nodes, in both directions.
class AffinityCounts {
 public:
  AffinityCounts(Domains& domains, const Shape& shape)
      : may_go_first_(shape.affinity_query && shape.is_selected_by(shape.affinity_query)) {
    const Shapes& shapes = domains.cluster().shapes();
    for (const TermId id : shape.terms) {
      const Term& term = shapes[id];
      if (!term.required()) continue;
      if (term.anti) {
        own_anti_.add_selected(domains, term.query, term.key);
      } else {
        affinity_.emplace_back().add_selected(domains, shape.affinity_query, term.key);
      }
    }
    shapes.for_each_term_selecting(shape, [&](TermId id) {
      if (shapes[id].required() && shapes[id].anti) existing_anti_.add_holders(domains, id);
    });
  }

  [[nodiscard]] bool empty() const { return affinity_.empty() && own_anti_.empty() && existing_anti_.empty(); }
  /// Whether no pod on any node matches the required affinity terms.
  [[nodiscard]] bool has_no_affinity_matches() const {
    return std::ranges::all_of(affinity_, [](const DomainSums& sums) { return sums.total() == 0; });
  }
  /// Whether required anti-affinity, in either direction, matches any pod on a node.
  [[nodiscard]] bool has_anti_matches() const { return own_anti_.total() + existing_anti_.total() > 0; }

  [[nodiscard]] Refusal check(NodeId node) const {
    return !affinity_.empty() && !satisfies_affinity(node) ? Refusal(Rule::PodAffinity) : check_anti_affinity(node);
  }

  [[nodiscard]] Refusal check_anti_affinity(NodeId node) const {
    if (own_anti_.at(node) > 0) return Rule::PodAntiAffinity;
    return existing_anti_.at(node) > 0 ? Refusal(Rule::RepelledByPods) : Refusal();
  }

  void adjust(const Shape& pod, NodeId node, std::int64_t change) {
    for (DomainSums& sums : affinity_) sums.adjust(pod, node, change);
    own_anti_.adjust(pod, node, change);
    existing_anti_.adjust(pod, node, change);
  }

 private:
  [[nodiscard]] bool satisfies_affinity(NodeId node) const {
    const auto all = [&](auto test) { return std::ranges::all_of(affinity_, test); };
    if (all([&](const DomainSums& sums) { return sums.at(node) > 0; })) return true;
    // The first of a group of pods with affinity to each other may go anywhere.
    return may_go_first_ && has_no_affinity_matches() &&
           all([&](const DomainSums& sums) { return sums.has_every_key(node); });
  }

  bool may_go_first_;
  std::vector<DomainSums> affinity_;
  DomainSums own_anti_;
  DomainSums existing_anti_;
};

}  // namespace sim::detail
