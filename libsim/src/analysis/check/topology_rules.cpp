// A plan shows where pods end up, not the order in which they got there. So these checks object only to what no order
// could have produced.

#include <algorithm>
#include <limits>
#include <tuple>

#include "analysis/check/world.hpp"

namespace sim::detail::checker {
namespace {

/// Pods with the same spec, namespace and labels, whose rules therefore mean the same.
using Replicas = std::vector<const Guest*>;

const Symbol* domain_of(const Host& host, Symbol key) { return host.node.labels.find(key); }

bool has_same(const std::vector<Symbol>& keys, const Pod& owner, const Pod& other, bool wanted) {
  return std::ranges::all_of(keys, [&](Symbol key) {
    return !owner.labels.contains(key) ||
           (other.labels.contains(key) && other.labels.get(key) == owner.labels.get(key)) == wanted;
  });
}

bool selects(const World& world, const AffinityTerm& term, const Pod& owner, const Pod& other) {
  if (!term.selector || !term.selector->matches(other.labels)) return false;
  if (!has_same(term.match_label_keys, owner, other, true) || !has_same(term.mismatch_label_keys, owner, other, false))
    return false;
  if (!term.namespace_selector)
    return term.namespaces.empty() ? other.ns == owner.ns : contains(term.namespaces, other.ns);
  const Namespace* ns = find_named(world.snapshot.namespaces, other.ns);
  return contains(term.namespaces, other.ns) ||
         term.namespace_selector->matches(ns != nullptr ? ns->labels : Labels{{label::namespace_name, other.ns}});
}

std::map<Symbol, std::vector<const Guest*>> selected_by_domain(const World& world, const AffinityTerm& term,
                                                               const Pod& owner) {
  std::map<Symbol, std::vector<const Guest*>> domains;
  for (const Guest& guest : world.guests) {
    if (!selects(world, term, owner, *guest.pod)) continue;
    if (const Symbol* domain = domain_of(*guest.host, term.topology_key)) domains[*domain].push_back(&guest);
  }
  return domains;
}

void check_anti_affinity(World& world, const Replicas& replicas, const AffinityTerm& term) {
  auto domains = selected_by_domain(world, term, *replicas.front()->pod);
  for (const Guest* guest : replicas) {
    const Symbol* domain = domain_of(*guest->host, term.topology_key);
    if (domain == nullptr || guest->host->guessed_labels.contains(term.topology_key)) continue;
    const auto* intruder = find_if(
        domains[*domain], [&](const Guest* other) { return other != guest && (guest->planned || other->planned); });
    if (intruder != nullptr)
      world.object("AntiAffinity", *guest,
                   fmt::format("it must not share {} with {}", term.topology_key, (*intruder)->pod->full_name()));
  }
}

void check_affinity(World& world, const Replicas& replicas, const AffinityTerm& term, bool evictions) {
  const Pod& pod = *replicas.front()->pod;
  auto domains = selected_by_domain(world, term, pod);
  const auto is_stranger = [&](const Guest* other) {
    return other->pod->spec != pod.spec || other->pod->labels != pod.labels || !other->planned;
  };
  const auto ran_before = [](const auto& domain) { return !std::ranges::all_of(domain.second, &Guest::planned); };
  // If none of the pods that they want ran before, and they want each other, they may start a group in one domain.
  const bool may_start = selects(world, term, pod, pod) && std::ranges::none_of(domains, ran_before);
  const Symbol* started = nullptr;
  for (const Guest* guest : replicas) {
    if (!guest->planned || guest->host->guessed_labels.contains(term.topology_key)) continue;
    const Symbol* domain = domain_of(*guest->host, term.topology_key);
    if (domain != nullptr && (evictions || std::ranges::any_of(domains[*domain], is_stranger))) continue;
    if (may_start && started == nullptr) started = domain;
    if (domain == nullptr || started == nullptr || *started != *domain)
      world.object("Affinity", *guest, fmt::format("no pod that it must share {} with is there", term.topology_key));
  }
}

bool takes_part(const Host& host, const PodSpec& spec, const SpreadConstraint& constraint) {
  const auto has_key = [&](const SpreadConstraint& each) {
    return !each.required || domain_of(host, each.topology_key) != nullptr;
  };
  return std::ranges::all_of(spec.spread, has_key) &&
         (!constraint.honor_node_affinity || node_suits(spec, host.node)) &&
         (!constraint.honor_node_taints || untolerated(spec, host.node) == nullptr);
}

struct Domain {
  std::int64_t pods = 0;
  std::int64_t pods_before = 0;
  int first_round = std::numeric_limits<int>::max();  // from which on it surely existed
};

std::map<Symbol, Domain> count_domains(const World& world, const Pod& pod, const SpreadConstraint& constraint) {
  std::map<Symbol, Domain> domains;
  for (const Host& host : world.hosts) {
    if (!takes_part(host, *pod.spec, constraint)) continue;
    Domain& domain = domains[*domain_of(host, constraint.topology_key)];
    if (!host.leaving) domain.first_round = std::min(domain.first_round, host.starting ? std::max(host.round, 1) : 0);
    for (const Guest* guest : host.guests) {
      const Pod& other = *guest->pod;
      if (other.ns != pod.ns || other.terminating || !constraint.selector || constraint.selector->empty()) continue;
      if (!constraint.selector->matches(other.labels) || !has_same(constraint.match_label_keys, pod, other, true))
        continue;
      ++domain.pods;
      domain.pods_before += guest->planned ? 0 : 1;
    }
  }
  return domains;
}

/// When the last of the replicas came to a domain, that held at least the pods that ran before and the replicas of
/// that round and earlier ones, while the emptiest domain held no more than it does in the end.
void check_spread(World& world, const Replicas& replicas, const SpreadConstraint& constraint, bool evictions) {
  const Pod& pod = *replicas.front()->pod;
  const Symbol key = constraint.topology_key;
  if (std::ranges::any_of(world.hosts, [&](const Host& host) { return host.guessed_labels.contains(key); })) return;
  std::map<Symbol, Domain> domains = count_domains(world, pod, constraint);
  const bool counts_itself =
      constraint.selector && !constraint.selector->empty() && constraint.selector->matches(pod.labels);

  std::map<Symbol, std::vector<const Guest*>> arrivals;
  for (const Guest* guest : replicas) {
    const Symbol* domain = domain_of(*guest->host, key);
    if (guest->planned && domain == nullptr)
      world.object("Spread", *guest, fmt::format("the node has no label {}", key));
    if (guest->planned && domain != nullptr) arrivals[*domain].push_back(guest);
  }
  if (evictions) return;  // they lower counts that were higher at the time
  for (const auto& [name, guests] : arrivals) {
    const Guest* last = std::ranges::max(guests, {}, [](const Guest* guest) { return guest->host->round; });
    std::int64_t floor = domains[name].pods;
    for (const auto& [other, domain] : domains) {
      if (domain.first_round <= last->host->round) floor = std::min(floor, domain.pods);
    }
    if (std::ssize(domains) < constraint.min_domains && last->host->round == 0) floor = 0;
    const std::int64_t pods = domains[name].pods_before + (counts_itself ? std::ssize(guests) : 0);
    if (pods - floor > constraint.max_skew) {
      world.object("Spread", *last,
                   fmt::format("{} has {} of its pods and another {} has {}, but maxSkew is {}", name, pods, key, floor,
                               constraint.max_skew));
    }
  }
}

}  // namespace

void check_topology(World& world) {
  std::vector<Replicas> groups;
  std::map<std::tuple<const PodSpec*, Symbol, Labels>, std::size_t> group_of;
  for (const Guest& guest : world.guests) {
    const Pod& pod = *guest.pod;
    if (pod.spec->affinity.empty() && pod.spec->spread.empty()) continue;
    const std::size_t group = group_of.try_emplace({pod.spec.get(), pod.ns, pod.labels}, groups.size()).first->second;
    groups.resize(group_of.size());
    groups[group].push_back(&guest);
  }
  std::set<Labels> arriving;
  for (const Guest& guest : world.guests) {
    if (guest.planned) arriving.insert(guest.pod->labels);
  }
  const auto meets_a_newcomer = [&](const AffinityTerm& term) {
    return term.selector &&
           std::ranges::any_of(arriving, [&](const Labels& labels) { return term.selector->matches(labels); });
  };
  for (const Replicas& replicas : groups) {
    const Pod& pod = *replicas.front()->pod;
    const auto lost_pods = [&](const std::optional<Selector>& selector) {
      return selector &&
             std::ranges::any_of(world.evicted, [&](const Pod* evicted) { return selector->matches(evicted->labels); });
    };
    const bool planned = std::ranges::any_of(replicas, &Guest::planned);
    for (const AffinityTerm& term : pod.spec->affinity) {
      if (term.required() && term.anti && (planned || meets_a_newcomer(term)))
        check_anti_affinity(world, replicas, term);
      if (term.required() && !term.anti && planned) check_affinity(world, replicas, term, lost_pods(term.selector));
    }
    for (const SpreadConstraint& constraint : pod.spec->spread) {
      if (constraint.required && planned) check_spread(world, replicas, constraint, lost_pods(constraint.selector));
    }
  }
}

}  // namespace sim::detail::checker
