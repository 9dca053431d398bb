#include "sim/detail/rules/pod_affinity.hpp"

#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

class AffinityResolver {
 public:
  AffinityResolver(SimulatedCluster& simulated, BinOptions& bin_options, Items& items)
      : simulated_(simulated), bin_options_(bin_options), items_(items), gangs_(items.gangs) {}

  /// Applies the affinity of `follower`, a gang that still has a single group.
  void resolve(std::size_t follower) {
    const Shape& shape = items_.shape_of(follower);
    const AffinityCounts counts(simulated_.domains, shape);
    const std::vector<Symbol> keys = affinity_keys(shape);
    const bool by_host = contains(keys, label::hostname);
    const bool spreads = std::ranges::any_of(shape.spec->spread, [&](const SpreadConstraint& each) {
      return each.required && contains(keys, each.topology_key);
    });
    for (const Symbol key : keys) {
      if (key != label::hostname) gangs_[follower].bin_options -= bin_options_.without_label(key);
    }
    const std::vector<std::size_t> leaders = leaders_of(shape);
    const packing::Count waiting = gangs_[follower].count;
    for (std::size_t i = 0; i < leaders.size() && by_host; ++i) attach(follower, leaders[i]);
    if (counts.has_no_affinity_matches() && gangs_[follower].count == waiting) {
      if (shape.is_selected_by(shape.affinity_query))
        return by_host ? colocate(follower) : share_domain(follower, follower, keys);
      if (!by_host && !leaders.empty() && !spreads) return share_domain(follower, split_off(leaders.front(), 1), keys);
    }
    if (counts.has_no_affinity_matches())
      return gangs_[follower].bin_options.clear();  // they wait until a matching pod runs
    simulated_.rule_out(gangs_[follower].bin_options,
                        [&](NodeId node) { return static_cast<bool>(counts.check(node)); });
  }

 private:
  /// The gangs with a pod that the follower's affinity selects, and that does not have the same affinity.
  [[nodiscard]] std::vector<std::size_t> leaders_of(const Shape& follower) const {
    std::vector<std::size_t> leaders;
    for (std::size_t i = 0; i < gangs_.size(); ++i) {
      const Gang& gang = gangs_[i];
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
    gangs_[gang].count -= count;
    gangs_.emplace_back(Gang(gangs_[gang])).count = count;
    return gangs_.size() - 1;
  }

  /// Leaves the domain to the packer, unless a second key or a spread constraint needs to know it beforehand.
  void share_domain(std::size_t follower, std::size_t leader, const std::vector<Symbol>& keys) {
    const Shape& shape = items_.shape_of(follower);
    const auto is_wide = [](const SpreadConstraint& each) { return each.topology_key != label::hostname; };
    if (keys.size() > 1 || std::ranges::any_of(shape.spec->spread, is_wide)) pin(follower, leader, keys);
    for (const std::size_t gang : {follower, leader})
      gangs_[gang].shared_domains.emplace(shape.affinity_query, keys.front());
  }

  /// Pins both gangs to the domain already chosen for this affinity, or else to that of the cheapest option for both.
  void pin(std::size_t follower, std::size_t leader, const std::vector<Symbol>& keys) {
    BitSet& domain = domain_for_[items_.shape_of(follower).affinity_query];
    if (domain == BitSet()) {
      const BitSet both = gangs_[follower].bin_options & gangs_[leader].bin_options;
      const BitSet offerings = both.where([&](std::size_t option) { return option >= bin_options_.first_offering; });
      auto option = bin_options_.first_fit(offerings, gangs_[follower].size);
      if (!option) option = bin_options_.first_fit(both, gangs_[follower].size);
      if (!option) return gangs_[follower].bin_options.clear();
      domain = BitSet::full(bin_options_.all.size());
      for (const Symbol key : keys)
        domain &= bin_options_.by_label(key).at(bin_options_.class_of(*option).node.labels.get(key));
    }
    gangs_[follower].bin_options &= domain;
    if (domain.intersects(gangs_[leader].bin_options)) gangs_[leader].bin_options &= domain;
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

  /// Adds one pod of `group` to as many copies of `gang` as there are pods for. Returns the new gang of those copies,
  /// or nullopt if the pods cannot share any bin.
  std::optional<std::size_t> grow(std::size_t gang, std::size_t group) {
    Gang grown = gangs_[gang];
    const Gang& joining = gangs_[group];
    const auto conflicts = [&](std::size_t member) {
      return cannot_share(items_.shape_of(member), items_.shape_of(group));
    };
    grown.count = std::min(grown.count, joining.count);
    grown.bin_options &= joining.bin_options;
    std::ranges::transform(grown.size, joining.size, grown.size.begin(), std::plus{});
    if (grown.count == 0 || std::ranges::any_of(grown.groups, conflicts) ||
        !bin_options_.first_fit(grown.bin_options, grown.size))
      return std::nullopt;
    grown.groups.push_back(group);
    gangs_[gang].count -= grown.count;
    gangs_[group].count -= grown.count;
    gangs_.push_back(std::move(grown));
    return gangs_.size() - 1;
  }

  /// Spreads the follower's pods evenly over the leader's copies.
  void attach(std::size_t follower, std::size_t leader) {
    for (std::optional<std::size_t> gang = leader; gang;) gang = grow(*gang, follower);
  }

  /// Pods with hostname affinity to each other must all share the node of the first. Those that do not fit are dropped.
  void colocate(std::size_t follower) {
    const QueryId query = items_.shape_of(follower).affinity_query;
    if (gangs_[follower].count == 0) return;
    if (!colocated_.contains(query)) colocated_[query] = split_off(follower, 1);
    std::size_t& gang = colocated_[query];
    while (const auto grown = grow(gang, follower)) gang = *grown;
    gangs_[follower].count = 0;
  }

  SimulatedCluster& simulated_;
  BinOptions& bin_options_;
  Items& items_;
  std::vector<Gang>& gangs_;
  std::map<QueryId, BitSet> domain_for_;
  std::map<QueryId, std::size_t> colocated_;
};

}  // namespace

void apply_running_anti_affinity(SimulatedCluster& simulated, Items& items) {
  for (Gang& gang : items.gangs) {
    const AffinityCounts counts(simulated.domains, items.shape_of(gang.groups.front()));
    if (counts.has_anti_matches())
      simulated.rule_out(gang.bin_options,
                         [&](NodeId node) { return static_cast<bool>(counts.check_anti_affinity(node)); });
  }
}

void apply_affinity(SimulatedCluster& simulated, BinOptions& bin_options, Items& items) {
  AffinityResolver resolver(simulated, bin_options, items);
  for (std::size_t group = 0; group < items.groups.size(); ++group) {
    if (items.shape_of(group).affinity_query) resolver.resolve(group);
  }
}

void add_shared_domains(Translation& translation) {
  std::map<std::pair<QueryId, Symbol>, std::vector<std::size_t>> sharers;
  for (std::size_t gang = 0; gang < translation.items.gangs.size(); ++gang) {
    for (const auto& affinity : translation.items.gangs[gang].shared_domains) sharers[affinity].push_back(gang);
  }
  for (auto& [affinity, gangs] : sharers) {
    packing::ZoneQuota quota{.items = std::move(gangs), .one_zone = true};
    for (const auto& [value, members] : translation.bin_options.by_label(affinity.second)) {
      if (!value.empty()) quota.zones.push_back({translation.type_set(members), 0, packing::max_copies});
    }
    translation.problem.zone_quotas.push_back(std::move(quota));
  }
}

}  // namespace sim::detail::optimizer
