// What hard spread constraints imply for every order in which pods are bound and nodes join.
//
// When the last pod with a constraint comes to a domain, the domain holds at most `maxSkew` more pods than the emptiest
// one. A domain without a node does not count, and a new node may join after that pod is bound. So only the domains of
// steady nodes, called anchors here, are sure to hold the minimum down. Counts only grow, so that minimum is at most
// the count of the emptiest anchor at the end, called the level.

#include "sim/detail/rules/spread.hpp"

#include "control/optimizer/binding_history.hpp"
#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

using packing::Count;

/// Constraints that agree on this count the same pods on the same nodes, and limit them alike.
auto identity_of(const SpreadCounts& counts, const PodSpec& spec) {
  const SpreadConstraint& constraint = counts.constraint();
  const auto hard = filtered(spec.spread, [](const SpreadConstraint& each) { return each.required; });
  return std::tuple(counts.query(), constraint.topology_key, constraint.max_skew, constraint.min_domains,
                    constraint.honor_node_affinity, constraint.honor_node_taints, spec.node_selector,
                    spec.required_nodes, constraint.honor_node_taints ? spec.tolerations : std::vector<Toleration>{},
                    map_to_vector(hard, &SpreadConstraint::topology_key));
}

class SpreadBound {
 public:
  /// `holders` are the items that have the constraint.
  SpreadBound(const Cluster& cluster, const SpreadCounts& counts, std::vector<std::size_t> holders,
              Translation& translation)
      : constraint_(counts.constraint()),
        holders_(std::move(holders)),
        translation_(translation),
        bin_options_(translation.bin_options),
        gangs_(translation.items.gangs) {
    for (std::size_t item = 0; item < gangs_.size(); ++item) {
      if (translation.items.shape_of(gangs_[item].groups.front()).is_selected_by(counts.query()))
        counted_.push_back(item);
    }
    arrivals_ = copies_of(counted_);
    find_domains(cluster, counts);
    find_levels();
  }

  void add_to(packing::Problem& problem) {
    if (by_host()) return limit_hosts(problem);
    if (const std::optional<Count> level = lowest_level()) limit_zones(*level, problem);
  }

 private:
  struct Domain {
    std::vector<std::size_t> nodes;  // the bin options that are its existing nodes
    Count pods = 0;
    Count room = 0;  // the most pods that can come to it
    bool is_anchor = false;
  };

  [[nodiscard]] bool by_host() const { return constraint_.topology_key == label::hostname; }
  [[nodiscard]] Count copies_of(const std::vector<std::size_t>& items) const {
    return sum_of(items, [&](std::size_t item) { return gangs_[item].count; });
  }

  void find_domains(const Cluster& cluster, const SpreadCounts& counts) {
    for (std::size_t option = 0; option < bin_options_.first_offering; ++option) {
      const NodeId node = bin_options_.all[option].node;
      if (!counts.takes_part(node)) continue;
      Domain& domain = domains_[*cluster[node].label_value(constraint_.topology_key)];
      domain.nodes.push_back(option);
      domain.pods = counts.count(counts.map().of[node]);
      domain.is_anchor |= BindingHistory::is_steady(cluster, node);
      if (by_host())
        domain.room += sum_of(counted_, [&](std::size_t item) { return room_on(gangs_[item], option, bin_options_); });
    }
    if (by_host()) return;
    for (const auto& [value, members] : bin_options_.by_label(constraint_.topology_key)) {
      Count& room = domains_[value].room;
      for (const std::size_t item : counted_) room += room_in(gangs_[item], members, bin_options_);
    }
  }

  /// Fills `needed_` up to the highest level that the arrivals can reach. Below `minDomains` domains the minimum counts
  /// as zero, so that many domains must reach the level too.
  void find_levels() {
    const bool has_too_few = !by_host() && std::ssize(domains_) < constraint_.min_domains;
    const Count all = arrivals_ + sum_of(domains_, [](const auto& each) { return each.second.pods; });
    const Count highest = has_too_few ? 0 : all / std::max<Count>(constraint_.min_domains, 1);
    for (Count level = 0; level <= highest; ++level) {
      Count needed = 0;
      for (const auto& [value, domain] : domains_) {
        if (lack_at(level, domain) > domain.room) return;
        needed += lack_at(level, domain);
      }
      if (needed > arrivals_) return;
      needed_.push_back(needed);
    }
  }

  [[nodiscard]] static Count lack_at(Count level, const Domain& domain) {
    return domain.is_anchor ? std::max<Count>(level - domain.pods, 0) : 0;
  }

  /// How many holders a domain can get at a level, while the other anchors get what they lack.
  [[nodiscard]] Count most_at(Count level, const Domain& domain) const {
    const Count spare = arrivals_ - needed_[level] + lack_at(level, domain);
    return std::clamp<Count>(level + constraint_.max_skew - domain.pods, 0, spare);
  }

  [[nodiscard]] Count most_in(const Domain& domain) const {
    Count most = 0;
    for (Count level = 0; level < std::ssize(needed_); ++level) most = std::max(most, most_at(level, domain));
    return most;
  }

  /// The lowest level at which the domains take all the holders; nullopt if none does.
  [[nodiscard]] std::optional<Count> lowest_level() const {
    for (Count level = 0; level < std::ssize(needed_); ++level) {
      const auto taken = [&](const auto& each) { return std::min(most_at(level, each.second), each.second.room); };
      if (sum_of(domains_, taken) >= copies_of(holders_)) return level;
    }
    return std::nullopt;
  }

  void limit_hosts(packing::Problem& problem) const {
    Count most = most_in({});  // on a new node
    for (const auto& [value, host] : domains_) most = std::max(most, std::min(most_in(host), host.room));
    for (const auto& [value, host] : domains_) {
      const Count own = most_in(host);
      if (own >= std::min(most, host.room)) continue;
      for (const std::size_t option : host.nodes)
        problem.types[option].holds.push_back({problem.bin_limits.size(), most - own});
    }
    problem.bin_limits.push_back({holders_, most});
  }

  void limit_zones(Count level, packing::Problem& problem) {
    const Count others = arrivals_ - copies_of(holders_);
    packing::ZoneQuota quota{holders_};
    for (const auto& [value, members] : bin_options_.by_label(constraint_.topology_key)) {
      const Domain& domain = domains_.at(value);
      quota.zones.push_back(
          {translation_.type_set(members), std::max<Count>(lack_at(level, domain) - others, 0), most_in(domain)});
    }
    problem.zone_quotas.push_back(std::move(quota));
  }

  const SpreadConstraint& constraint_;
  std::vector<std::size_t> holders_;
  std::vector<std::size_t> counted_;  // the items that the constraint counts, which include the holders
  Translation& translation_;
  BinOptions& bin_options_;
  const std::vector<Gang>& gangs_;
  Count arrivals_ = 0;  // the copies of `counted_`
  std::map<Symbol, Domain, ByText> domains_;
  std::vector<Count> needed_;  // for each level, the pods that the anchors lack
};

}  // namespace

void require_spread_keys(BinOptions& bin_options, Items& items) {
  for (Gang& gang : items.gangs) {
    for (const SpreadConstraint& constraint : items.shape_of(gang.groups.front()).spec->spread) {
      if (constraint.required && bin_options.lists_domains_of(constraint.topology_key))
        gang.bin_options -= bin_options.without_label(constraint.topology_key);
    }
  }
}

void bound_spread(const PlanningContext& context, Translation& translation) {
  using Identity = decltype(identity_of(std::declval<SpreadCounts>(), PodSpec{}));
  struct Shared {
    SpreadCounts counts;
    std::vector<std::size_t> holders;
  };
  Domains domains(context.cluster);
  std::map<Identity, std::size_t> index_of;
  std::vector<Shared> constraints;
  for (std::size_t item = 0; item < translation.items.gangs.size(); ++item) {
    const Shape& shape = translation.items.shape_of(translation.items.gangs[item].groups.front());
    for (SpreadCounts& counts : count_spread(domains, shape, true)) {
      const Symbol key = counts.constraint().topology_key;
      if (!counts.counts_itself() || (key != label::hostname && !translation.bin_options.lists_domains_of(key)))
        continue;
      const auto [entry, added] = index_of.try_emplace(identity_of(counts, *shape.spec), constraints.size());
      if (added) constraints.push_back({std::move(counts)});
      constraints[entry->second].holders.push_back(item);
    }
  }
  for (auto& [counts, holders] : constraints) {
    sort_unique(holders);
    if (context.history->is_settled(context.cluster, counts.query()))
      SpreadBound(context.cluster, counts, std::move(holders), translation).add_to(translation.problem);
  }
}

}  // namespace sim::detail::optimizer
