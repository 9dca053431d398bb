#include "sim/detail/rules/spread.hpp"

#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

using packing::Count;

std::vector<SpreadCounts> spreads_to_keep(SimulatedCluster& simulated, const Shape& shape) {
  std::vector<SpreadCounts> counts = count_spread(simulated.domains, shape, true);
  if (simulated.keeps_soft_spread) append(counts, count_spread(simulated.domains, shape, false));
  return counts;
}

/// A spread constraint with its current counts. Shapes for which all of this is equal share a zone quota.
struct SpreadState {
  QueryId query;
  Symbol key;
  Count max_skew = 1;
  Count min_domains = 1;
  std::map<std::string_view, Count> pods;  // in each domain, or on each host that has any

  auto operator<=>(const SpreadState&) const = default;
};

SpreadState state_of(const SpreadCounts& counts, const SimulatedCluster& simulated) {
  const SpreadConstraint& constraint = counts.constraint();
  SpreadState spread{counts.query(), constraint.topology_key, constraint.max_skew, constraint.min_domains};
  for (const NodeId node : simulated.cluster.nodes()) {
    if (!counts.takes_part(node)) continue;
    const Count pods = counts.count(counts.map().of[node]);
    if (pods > 0 || spread.key != label::hostname)
      spread.pods[simulated.cluster[node].node->labels.get(spread.key).text()] = pods;
  }
  return spread;
}

/// Like Karpenter, assumes that an empty node is always available, so the minimum count is zero.
void limit_hosts(const SpreadState& spread, const std::vector<std::size_t>& items, const SimulatedCluster& simulated,
                 packing::Problem& problem) {
  for (std::size_t i = 0; i < simulated.representatives.size() && !spread.pods.empty(); ++i) {
    const SimulatedCluster::Representative& each = simulated.representatives[i];
    const auto held = spread.pods.find(simulated.cluster[each.node].node->labels.get(label::hostname).text());
    if (held == spread.pods.end()) continue;
    for (const std::size_t option : each.bin_options)
      problem.types[option].holds.push_back({problem.bin_limits.size(), held->second});
  }
  problem.bin_limits.push_back({items, std::min(spread.max_skew, packing::max_copies)});
}

class QuotaMaker {
 public:
  QuotaMaker(const SpreadState& spread, const std::vector<std::size_t>& items, Translation& translation)
      : spread_(spread), items_(items), translation_(translation), bin_options_(translation.bin_options) {
    for (const std::size_t item : items) copies_ += translation.items.gangs[item].count;
    for (const auto& [value, members] : bin_options_.by_label(spread.key)) {
      const auto found = spread.pods.find(value.text());
      if (value.empty() || found == spread.pods.end()) continue;
      Domain domain{&members, found->second, 0};
      for (const std::size_t item : items) domain.room += room_in(translation.items.gangs[item], members, bin_options_);
      // A domain with no node, and no launchable option for these pods, never exists and does not count.
      if (domain.room > 0 || has_a_node(members)) domains_.push_back(domain);
    }
  }

  packing::ZoneQuota make() {
    const Count level = best_level();
    packing::ZoneQuota quota{items_};
    for (const Domain& domain : domains_)
      quota.zones.push_back({translation_.type_set(*domain.bin_options), std::max<Count>(level - domain.pods, 0),
                             most_at(level, domain)});
    return quota;
  }

 private:
  struct Domain {
    const BitSet* bin_options;
    Count pods;
    Count room;
  };

  [[nodiscard]] bool has_a_node(const BitSet& domain) const {
    return !domain.where([&](std::size_t option) { return option < bin_options_.first_offering; }).empty();
  }

  [[nodiscard]] Count most_at(Count level, const Domain& domain) const {
    return std::clamp<Count>(level + spread_.max_skew - domain.pods, 0, domain.room);
  }

  /// How many copies could be added or removed before the domains' limits at a level are passed. Negative if the copies
  /// do not fit those limits.
  [[nodiscard]] Count leeway_at(Count level) const {
    const Count least = sum_of(domains_, [&](const Domain& domain) { return std::max<Count>(level - domain.pods, 0); });
    const Count most = sum_of(domains_, [&](const Domain& domain) { return most_at(level, domain); });
    return std::min(most - copies_, copies_ - least);
  }

  /// The count that the emptiest domain is to reach: that which leaves the packer most choice, or else fits most
  /// copies.
  [[nodiscard]] Count best_level() const {
    if (std::ssize(domains_) < spread_.min_domains) return 0;
    Count level = std::ranges::min(map_to_vector(domains_, &Domain::pods));
    const auto can_rise = [&](const Domain& domain) { return domain.pods + domain.room > level; };
    while (std::ranges::all_of(domains_, can_rise) && leeway_at(level + 1) > leeway_at(level)) ++level;
    return level;
  }

  const SpreadState& spread_;
  const std::vector<std::size_t>& items_;
  Translation& translation_;
  BinOptions& bin_options_;
  Count copies_ = 0;
  std::vector<Domain> domains_;
};

}  // namespace

void apply_existing_skew(SimulatedCluster& simulated, Items& items) {
  for (Gang& gang : items.gangs) {
    for (const SpreadCounts& counts : spreads_to_keep(simulated, items.shape_of(gang.groups.front()))) {
      simulated.rule_out(gang.bin_options, [&](NodeId node) {
        return !counts.map().of[node] || (!counts.counts_itself() && counts.check(node));
      });
    }
  }
}

void add_spread(SimulatedCluster& simulated, Translation& translation) {
  std::map<SpreadState, std::vector<std::size_t>> spreads;
  const Items& items = translation.items;
  for (std::size_t i = 0; i < items.gangs.size(); ++i) {
    items.for_each_shape(items.gangs[i], [&](const Shape& shape) {
      for (const SpreadCounts& counts : spreads_to_keep(simulated, shape)) {
        if (counts.counts_itself()) spreads[state_of(counts, simulated)].push_back(i);
      }
    });
  }
  for (auto& [spread, members] : spreads) {
    sort_unique(members);
    if (spread.key == label::hostname) {
      limit_hosts(spread, members, simulated, translation.problem);
    } else {
      translation.problem.zone_quotas.push_back(QuotaMaker(spread, members, translation).make());
    }
  }
}

}  // namespace sim::detail::optimizer
