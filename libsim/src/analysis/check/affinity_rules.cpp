#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

bool selects(const World& world, const AffinityTerm& term, const Pod& owner, const Pod& other) {
  if (!term.selector || !term.selector->matches(other.labels)) return false;
  if (!has_same(term.match_label_keys, owner, other, true) || !has_same(term.mismatch_label_keys, owner, other, false))
    return false;
  if (!term.namespace_selector)
    return term.namespaces.empty() ? other.ns == owner.ns : contains(term.namespaces, other.ns);
  return contains(term.namespaces, other.ns) ||
         term.namespace_selector->matches(world.directory.namespace_labels(other.ns));
}

std::map<Symbol, Guests> selected_by_domain(const World& world, const AffinityTerm& term, const Pod& owner) {
  std::map<Symbol, Guests> domains;
  if (!term.selector) return domains;
  for (const Guest* guest : world.directory.selected_by(*term.selector)) {
    const Symbol* domain = guest->host->domain(term.topology_key);
    if (domain != nullptr && selects(world, term, owner, *guest->pod)) domains[*domain].push_back(guest);
  }
  return domains;
}

void check_anti_affinity(World& world, const Guests& replicas, const AffinityTerm& term) {
  auto domains = selected_by_domain(world, term, *replicas.front()->pod);
  for (const Guest* guest : replicas) {
    const Symbol* domain = guest->host->domain(term.topology_key);
    if (domain == nullptr || guest->host->guessed_labels.contains(term.topology_key)) continue;
    const auto* intruder = find_if(
        domains[*domain], [&](const Guest* other) { return other != guest && (guest->planned || other->planned); });
    if (intruder != nullptr)
      world.object("AntiAffinity", *guest,
                   fmt::format("it must not share {} with {}", term.topology_key, (*intruder)->pod->full_name()));
  }
}

void check_affinity(World& world, const Guests& replicas, const AffinityTerm& term) {
  const Guest& first = *replicas.front();
  const auto is_stranger = [&](const Guest* other) {
    return other->pod->spec != first.pod->spec || other->pod->labels != first.pod->labels || !other->planned;
  };
  // The first pods of a set that selects itself may start in any one domain, if no selected pod ran before.
  bool may_start = selects(world, term, *first.pod, *first.pod);
  std::set<Symbol> with_strangers;
  for (const auto& [domain, guests] : selected_by_domain(world, term, *first.pod)) {
    may_start &= std::ranges::all_of(guests, &Guest::planned);
    if (std::ranges::any_of(guests, is_stranger)) with_strangers.insert(domain);
  }
  const bool evictions = world.changes.evicts_any(term.selector);
  const Symbol* started = nullptr;
  for (const Guest* guest : replicas) {
    if (!guest->planned || guest->host->guessed_labels.contains(term.topology_key)) continue;
    const Symbol* domain = guest->host->domain(term.topology_key);
    if (domain != nullptr && (evictions || with_strangers.contains(*domain))) continue;
    if (may_start && started == nullptr) started = domain;
    if (domain == nullptr || started == nullptr || *started != *domain)
      world.object("Affinity", *guest, fmt::format("no pod that it must share {} with is there", term.topology_key));
  }
}

}  // namespace

bool has_same(const std::vector<Symbol>& keys, const Pod& owner, const Pod& other, bool wanted) {
  return std::ranges::all_of(keys, [&](Symbol key) {
    return !owner.labels.contains(key) ||
           (other.labels.contains(key) && other.labels.get(key) == owner.labels.get(key)) == wanted;
  });
}

void check_affinities(World& world) {
  std::set<Labels> arriving;
  for (const Guest* guest : world.changes.arrivals) arriving.insert(guest->pod->labels);
  std::vector<std::size_t> concerned = world.changes.replica_sets_of_arrivals();
  for (const Labels& labels : arriving) append(concerned, world.directory.wary_of(labels));
  sort_unique(concerned);

  for (const std::size_t replica_set : concerned) {
    const Guests replicas = world.directory.replicas(replica_set);
    if (replicas.empty()) continue;
    const bool planned = std::ranges::any_of(replicas, &Guest::planned);
    for (const AffinityTerm& term : replicas.front()->pod->spec->affinity) {
      if (term.required() && term.anti) check_anti_affinity(world, replicas, term);
      if (term.required() && !term.anti && planned) check_affinity(world, replicas, term);
    }
  }
}

}  // namespace sim::detail::checker
