#include "control/optimizer/affinity.hpp"

#include "sim/detail/rules/pod_affinity.hpp"

namespace sim::detail::optimizer {
namespace {

class Matchmaker {
 public:
  Matchmaker(MockUp& mock_up, BinOptions& bin_options, Items& items)
      : mock_up_(mock_up), bin_options_(bin_options), items_(items), parties_(items.gangs) {}

  /// For a party that is still a single group's.
  void settle(std::size_t follower) {
    const Shape& shape = items_.shape_of(follower);
    const AffinityCounts counts(mock_up_.domains, shape);
    const std::vector<Symbol> keys = shared_keys(shape);
    const bool by_host = contains(keys, label::hostname);
    const bool spreads = std::ranges::any_of(shape.spec->spread, [&](const SpreadConstraint& each) {
      return each.required && contains(keys, each.topology_key);
    });
    for (const Symbol key : keys) {
      if (key != label::hostname && bin_options_.by_label(key).contains({}))
        parties_[follower].bin_options -= bin_options_.by_label(key).at({});
    }
    const std::vector<std::size_t> leaders = leaders_of(shape);
    const packing::Count waiting = parties_[follower].count;
    for (std::size_t i = 0; i < leaders.size() && by_host; ++i) attach(follower, leaders[i]);
    if (counts.has_no_company() && parties_[follower].count == waiting) {
      if (shape.is_selected_by(shape.affinity_query)) return by_host ? huddle(follower) : pin(follower, follower, keys);
      if (!by_host && !leaders.empty() && !spreads) return pin(follower, split_off(leaders.front(), 1), keys);
    }
    if (counts.has_no_company())
      return parties_[follower].bin_options.clear();  // they wait for a decision at which it runs
    mock_up_.rule_out(parties_[follower].bin_options,
                      [&](NodeId node) { return static_cast<bool>(counts.check(node)); });
  }

 private:
  [[nodiscard]] std::vector<Symbol> shared_keys(const Shape& shape) const {
    std::vector<Symbol> keys;
    for (const AffinityTerm& term : shape.spec->affinity) {
      if (term.required() && !term.anti) keys.push_back(term.topology_key);
    }
    return keys;
  }

  /// The parties with a pod that the follower wants, and that does not want the same.
  [[nodiscard]] std::vector<std::size_t> leaders_of(const Shape& follower) const {
    std::vector<std::size_t> leaders;
    for (std::size_t i = 0; i < parties_.size(); ++i) {
      const Gang& gang = parties_[i];
      const auto is_wanted = [&](std::size_t group) {
        const Shape& shape = items_.shape_of(group);
        return shape.is_selected_by(follower.affinity_query) && shape.affinity_query != follower.affinity_query;
      };
      if (gang.count > 0 && std::ranges::any_of(gang.groups, is_wanted) &&
          bin_options_.first_fit(gang.bin_options, gang.size))
        leaders.push_back(i);
    }
    return leaders;
  }

  std::size_t split_off(std::size_t gang, packing::Count count) {
    parties_[gang].count -= count;
    parties_.emplace_back(Gang(parties_[gang])).count = count;
    return parties_.size() - 1;
  }

  /// Gives both the domain of the cheapest site that suits them, or the one that others with that company have.
  void pin(std::size_t follower, std::size_t leader, const std::vector<Symbol>& keys) {
    BitSet& domain = domain_for_[items_.shape_of(follower).affinity_query];
    if (domain == BitSet()) {
      const BitSet both = parties_[follower].bin_options & parties_[leader].bin_options;
      BitSet for_sale = both;
      for (std::size_t bin_option = 0; bin_option < bin_options_.first_for_sale; ++bin_option)
        for_sale.erase(bin_option);
      auto bin_option = bin_options_.first_fit(for_sale, parties_[follower].size);
      if (!bin_option) bin_option = bin_options_.first_fit(both, parties_[follower].size);
      if (!bin_option) return parties_[follower].bin_options.clear();
      domain = BitSet::full(bin_options_.all.size());
      for (const Symbol key : keys)
        domain &= bin_options_.by_label(key).at(
            bin_options_.equivalence_classes[bin_options_.all[*bin_option].equivalence_class].node.labels.get(key));
    }
    parties_[follower].bin_options &= domain;
    if (domain.intersects(parties_[leader].bin_options)) parties_[leader].bin_options &= domain;
  }

  [[nodiscard]] bool cannot_share(const Shape& a, const Shape& b) const {
    const auto repels = [&](const Shape& holder, const Shape& other) {
      return std::ranges::any_of(holder.terms, [&](TermId id) {
        const Term& term = items_.shapes[id];
        return term.required() && term.anti && other.is_selected_by(term.query);
      });
    };
    return ports_clash(a.ports, b.ports) || repels(a, b) || repels(b, a);
  }

  /// Adds one pod of a group to each copy of a party, as far as its pods go, unless no site would take them together.
  /// Returns the copies that have grown.
  std::optional<std::size_t> grow(std::size_t gang, std::size_t group) {
    Gang grown = parties_[gang];
    const Gang& joining = parties_[group];
    const auto objects = [&](std::size_t member) {
      return cannot_share(items_.shape_of(member), items_.shape_of(group));
    };
    grown.count = std::min(grown.count, joining.count);
    grown.bin_options &= joining.bin_options;
    std::ranges::transform(grown.size, joining.size, grown.size.begin(), std::plus{});
    if (grown.count == 0 || std::ranges::any_of(grown.groups, objects) ||
        !bin_options_.first_fit(grown.bin_options, grown.size))
      return std::nullopt;
    grown.groups.push_back(group);
    parties_[gang].count -= grown.count;
    parties_[group].count -= grown.count;
    parties_.push_back(std::move(grown));
    return parties_.size() - 1;
  }

  /// Shares the followers out evenly over the leader's copies.
  void attach(std::size_t follower, std::size_t leader) {
    for (std::optional<std::size_t> gang = leader; gang;) gang = grow(*gang, follower);
  }

  /// Pods that want each other's node have only one, which the first of them picks.
  void huddle(std::size_t follower) {
    const QueryId affinity_query = items_.shape_of(follower).affinity_query;
    if (parties_[follower].count == 0) return;
    if (!huddles_.contains(affinity_query)) huddles_[affinity_query] = split_off(follower, 1);
    std::size_t& gang = huddles_[affinity_query];
    while (const auto grown = grow(gang, follower)) gang = *grown;
    parties_[follower].count = 0;
  }

  MockUp& mock_up_;
  BinOptions& bin_options_;
  Items& items_;
  std::vector<Gang>& parties_;
  std::map<QueryId, BitSet> domain_for_;
  std::map<QueryId, std::size_t> huddles_;
};

}  // namespace

void heed_running_foes(MockUp& mock_up, Items& items) {
  for (Gang& gang : items.gangs) {
    const AffinityCounts counts(mock_up.domains, items.shape_of(gang.groups.front()));
    if (counts.has_anti_affinity_matches())
      mock_up.rule_out(gang.bin_options, [&](NodeId node) { return static_cast<bool>(counts.check_foes(node)); });
  }
}

void heed_affinity(MockUp& mock_up, BinOptions& bin_options, Items& items) {
  Matchmaker matchmaker(mock_up, bin_options, items);
  for (std::size_t group = 0; group < items.groups.size(); ++group) {
    if (items.shape_of(group).affinity_query) matchmaker.settle(group);
  }
}

}  // namespace sim::detail::optimizer
