#include "sim/detail/rules/spread.hpp"

#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

using packing::Count;

/// A hard spread constraint, with the pods that it counts so far. Shapes for which all this is the same share a quota.
struct Balance {
  QueryId query;
  Symbol key;
  Count max_skew = 1;
  Count min_domains = 1;
  std::map<std::string_view, Count> pods;  // in each domain, or on each host that has any

  auto operator<=>(const Balance&) const = default;
};

Balance balance_of(const SpreadCounts& counts, const MockUp& mock_up) {
  const SpreadConstraint& constraint = counts.constraint();
  Balance balance{counts.query(), constraint.topology_key, constraint.max_skew, constraint.min_domains};
  for (const NodeId node : mock_up.cluster.nodes()) {
    if (!counts.takes_part(node)) continue;
    const Count pods = counts.count(counts.map().of[node]);
    if (pods > 0 || balance.key != label::hostname)
      balance.pods[mock_up.cluster[node].node->labels.get(balance.key).text()] = pods;
  }
  return balance;
}

/// Like Karpenter, it takes it that there is always an empty node, which keeps the least count at zero.
void limit_hosts(const Balance& balance, const std::vector<std::size_t>& items, const MockUp& mock_up,
                 packing::Problem& problem) {
  for (std::size_t i = 0; i < mock_up.places.size() && !balance.pods.empty(); ++i) {
    const MockUp::Place& place = mock_up.places[i];
    const auto held = balance.pods.find(mock_up.cluster[place.node].node->labels.get(label::hostname).text());
    if (held == balance.pods.end()) continue;
    for (const std::size_t bin_option : place.bin_options)
      problem.types[bin_option].holds.push_back({problem.bin_limits.size(), held->second});
  }
  problem.bin_limits.push_back({items, std::min(balance.max_skew, packing::max_copies)});
}

class QuotaMaker {
 public:
  QuotaMaker(const Balance& balance, const std::vector<std::size_t>& items, Translation& translation)
      : balance_(balance), items_(items), translation_(translation), bin_options_(translation.bin_options) {
    for (const std::size_t item : items) copies_ += translation.items.gangs[item].count;
    for (const auto& [value, members] : bin_options_.by_label(balance.key)) {
      const auto found = balance.pods.find(value.text());
      if (value.empty() || found == balance.pods.end()) continue;
      const Domain domain{&members, found->second, room_in(members)};
      // A domain that has no node, and can get none for these pods, need never come to be.
      if (domain.room > 0 || has_a_node(members)) domains_.push_back(domain);
    }
  }

  packing::ZoneQuota make() {
    const Count level = lowest_sufficient_level();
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
    for (std::size_t bin_option = 0; bin_option < bin_options_.first_for_sale; ++bin_option) {
      if (domain.contains(bin_option)) return true;
    }
    return false;
  }

  /// How many of the copies a domain could take if they had it to themselves.
  [[nodiscard]] Count room_in(const BitSet& domain) const {
    Count total = 0;
    for (const std::size_t item : items_) {
      const Gang& gang = translation_.items.gangs[item];
      Count room = 0;
      for (std::size_t bin_option = 0; bin_option < bin_options_.all.size() && room < gang.count; ++bin_option) {
        const Size& capacity = bin_options_.types[bin_option].capacity;
        if (!domain.contains(bin_option) || !gang.bin_options.contains(bin_option) || !fits_in(gang.size, capacity))
          continue;
        Count here = gang.count;
        for (std::size_t d = 0; d < capacity.size() && bin_option < bin_options_.first_for_sale; ++d) {
          if (gang.size[d] > 0) here = std::min(here, capacity[d] / gang.size[d]);
        }
        room += here;
      }
      total += std::min(room, gang.count);
    }
    return total;
  }

  [[nodiscard]] Count most_at(Count level, const Domain& domain) const {
    return std::clamp<Count>(level + balance_.max_skew - domain.pods, 0, domain.room);
  }

  /// The count to which the emptiest domain must rise for the others to take the rest, as far as it can.
  [[nodiscard]] Count lowest_sufficient_level() const {
    if (std::ssize(domains_) < balance_.min_domains) return 0;
    for (Count level = std::ranges::min(map_to_vector(domains_, &Domain::pods));; ++level) {
      Count taken = 0;
      bool can_rise = true;
      for (const Domain& domain : domains_) {
        taken += most_at(level, domain);
        can_rise &= domain.pods + domain.room > level;
      }
      if (taken >= copies_ || !can_rise) return level;
    }
  }

  const Balance& balance_;
  const std::vector<std::size_t>& items_;
  Translation& translation_;
  BinOptions& bin_options_;
  Count copies_ = 0;
  std::vector<Domain> domains_;
};

}  // namespace

void heed_standing_skew(MockUp& mock_up, Items& items) {
  for (Gang& gang : items.gangs) {
    for (const SpreadCounts& counts : count_spread(mock_up.domains, items.shape_of(gang.groups.front()), true)) {
      mock_up.rule_out(gang.bin_options, [&](NodeId node) {
        return !counts.map().of[node] || (!counts.counts_itself() && counts.check(node));
      });
    }
  }
}

void add_spread(MockUp& mock_up, Translation& translation) {
  std::map<Balance, std::vector<std::size_t>> balances;
  const Items& items = translation.items;
  for (std::size_t i = 0; i < items.gangs.size(); ++i) {
    items.for_each_shape(items.gangs[i], [&](const Shape& shape) {
      for (const SpreadCounts& counts : count_spread(mock_up.domains, shape, true)) {
        if (counts.counts_itself()) balances[balance_of(counts, mock_up)].push_back(i);
      }
    });
  }
  for (auto& [balance, members] : balances) {
    sort_unique(members);
    if (balance.key == label::hostname) {
      limit_hosts(balance, members, mock_up, translation.problem);
    } else {
      translation.problem.zone_quotas.push_back(QuotaMaker(balance, members, translation).make());
    }
  }
}

}  // namespace sim::detail::optimizer
