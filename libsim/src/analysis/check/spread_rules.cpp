
#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

/// The nodes that a spread constraint counts. Most workloads agree on them, so they share one list of domains.
struct EligibleNodes {
  Symbol key;
  std::vector<Symbol> required_keys;
  PodSpec node_rules;  // with only what the constraint honours
  bool honor_node_taints = false;

  static EligibleNodes of(const PodSpec& spec, const SpreadConstraint& constraint) {
    EligibleNodes eligible{.key = constraint.topology_key, .honor_node_taints = constraint.honor_node_taints};
    for (const SpreadConstraint& each : spec.spread) {
      if (each.required) eligible.required_keys.push_back(each.topology_key);
    }
    if (constraint.honor_node_taints) eligible.node_rules.tolerations = spec.tolerations;
    if (constraint.honor_node_affinity) {
      eligible.node_rules.node_selector = spec.node_selector;
      eligible.node_rules.required_nodes = spec.required_nodes;
    }
    return eligible;
  }

  [[nodiscard]] bool includes(const NodeInfo& host) const {
    return std::ranges::all_of(required_keys, [&](Symbol each) { return host.domain(each) != nullptr; }) &&
           node_suits(node_rules, host.node) && (!honor_node_taints || untolerated(node_rules, host.node) == nullptr);
  }

  auto operator<=>(const EligibleNodes&) const = default;
};

/// Each domain with the first round in which it surely existed, the earliest first.
using DomainAges = std::vector<std::pair<int, Symbol>>;

struct DomainCount {
  std::int64_t pods = 0;
  std::int64_t pods_before = 0;
};
using DomainCounts = std::unordered_map<Symbol, DomainCount>;

class SpreadCheck {
 public:
  explicit SpreadCheck(ClusterModel& model) : model_(model) {
    for (const NodeInfo& host : model.nodes)
      guessed_keys_.insert(host.guessed_labels.begin(), host.guessed_labels.end());
  }

  void check(const PodInfos& replicas, const SpreadConstraint& constraint) {
    const Symbol key = constraint.topology_key;
    if (guessed_keys_.contains(key)) return;
    std::map<Symbol, PodInfos> arrivals;
    for (const PodInfo* info : replicas) {
      const Symbol* domain = info->host->domain(key);
      if (info->planned && domain == nullptr)
        model_.reject("Spread", *info, fmt::format("the node has no label {}", key));
      if (info->planned && domain != nullptr) arrivals[*domain].push_back(info);
    }
    // Evictions lower counts that were higher at the time.
    if (!model_.changes.evicts_any(constraint.selector)) check_skew(*replicas.front()->pod, constraint, arrivals);
  }

 private:
  const DomainAges& domains_in(const EligibleNodes& eligible) {
    const auto [entry, added] = domains_.try_emplace(eligible);
    if (!added) return entry->second;
    std::unordered_map<Symbol, int> first_rounds;
    for (const NodeInfo& host : model_.nodes) {
      if (!eligible.includes(host)) continue;
      int& first = first_rounds.try_emplace(*host.domain(eligible.key), std::numeric_limits<int>::max()).first->second;
      if (!host.leaving) first = std::min(first, host.starting ? std::max(host.round, 1) : 0);
    }
    for (const auto& [name, round] : first_rounds) entry->second.emplace_back(round, name);
    std::ranges::sort(entry->second);
    return entry->second;
  }

  [[nodiscard]] DomainCounts count(const Pod& pod, const SpreadConstraint& constraint,
                                   const EligibleNodes& eligible) const {
    DomainCounts counts;
    if (!constraint.selector || constraint.selector->empty()) return counts;
    for (const PodInfo* info : model_.index.selected_by(*constraint.selector)) {
      const Pod& other = *info->pod;
      if (other.ns != pod.ns || other.terminating || !has_same(constraint.match_label_keys, pod, other, true) ||
          !eligible.includes(*info->host))
        continue;
      DomainCount& there = counts[*info->host->domain(eligible.key)];
      ++there.pods;
      there.pods_before += info->planned ? 0 : 1;
    }
    return counts;
  }

  /// By round, the fewest pods in a domain that appeared then. It ends at the first empty domain.
  static std::map<int, std::int64_t> fewest_by_round(const DomainAges& domains, DomainCounts& counts) {
    std::map<int, std::int64_t> fewest;
    for (const auto& [round, name] : domains) {
      std::int64_t& least = fewest.try_emplace(round, counts[name].pods).first->second;
      least = std::min(least, counts[name].pods);
      if (least == 0) break;
    }
    return fewest;
  }

  /// When the last replica came to a domain, the domain held at least its earlier pods and all the new replicas, while
  /// the emptiest domain held no more than it does in the end. So the skew was at least the difference.
  void check_skew(const Pod& pod, const SpreadConstraint& constraint, const std::map<Symbol, PodInfos>& arrivals) {
    const EligibleNodes eligible = EligibleNodes::of(*pod.spec, constraint);
    const DomainAges& domains = domains_in(eligible);
    DomainCounts counts = count(pod, constraint, eligible);
    const std::map<int, std::int64_t> fewest = fewest_by_round(domains, counts);
    const bool counts_itself =
        constraint.selector && !constraint.selector->empty() && constraint.selector->matches(pod.labels);
    for (const auto& [name, arrived] : arrivals) {
      const PodInfo* last = std::ranges::max(arrived, {}, [](const PodInfo* info) { return info->host->round; });
      std::int64_t floor = counts[name].pods;
      for (const auto& [round, pods] : fewest) {
        if (round <= last->host->round) floor = std::min(floor, pods);
      }
      if (std::ssize(domains) < constraint.min_domains && last->host->round == 0) floor = 0;
      const std::int64_t pods = counts[name].pods_before + (counts_itself ? std::ssize(arrived) : 0);
      if (pods - floor > constraint.max_skew) {
        model_.reject("Spread", *last,
                      fmt::format("{} has {} of its pods and another {} has {}, but maxSkew is {}", name, pods,
                                  eligible.key, floor, constraint.max_skew));
      }
    }
  }

  ClusterModel& model_;
  std::set<Symbol> guessed_keys_;
  std::map<EligibleNodes, DomainAges> domains_;
};

}  // namespace

void check_spreads(ClusterModel& model) {
  SpreadCheck spreads(model);
  for (const std::size_t replica_set : model.changes.replica_sets_of_arrivals()) {
    const PodInfos replicas = model.index.replicas(replica_set);
    for (const SpreadConstraint& constraint : replicas.front()->pod->spec->spread) {
      if (constraint.required) spreads.check(replicas, constraint);
    }
  }
}

}  // namespace sim::detail::checker
