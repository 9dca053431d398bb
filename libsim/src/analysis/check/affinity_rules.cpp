#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

bool selects(const ClusterModel& model, const AffinityTerm& term, const Pod& owner, const Pod& other) {
  if (!term.selector || !term.selector->matches(other.labels)) return false;
  if (!has_same(term.match_label_keys, owner, other, true) || !has_same(term.mismatch_label_keys, owner, other, false))
    return false;
  if (!term.namespace_selector)
    return term.namespaces.empty() ? other.ns == owner.ns : contains(term.namespaces, other.ns);
  return contains(term.namespaces, other.ns) ||
         term.namespace_selector->matches(model.index.namespace_labels(other.ns));
}

/// For affinity, kube-scheduler counts only the pods that all of a pod's required terms select.
bool counts_for(const ClusterModel& model, const AffinityTerm& term, const Pod& owner, const Pod& other) {
  if (term.anti) return selects(model, term, owner, other);
  return std::ranges::all_of(owner.spec->affinity, [&](const AffinityTerm& each) {
    return each.anti || !each.required() || selects(model, each, owner, other);
  });
}

std::map<Symbol, PodInfos> selected_by_domain(const ClusterModel& model, const AffinityTerm& term, const Pod& owner) {
  std::map<Symbol, PodInfos> domains;
  if (!term.selector) return domains;
  for (const PodInfo* info : model.index.selected_by(*term.selector)) {
    const Symbol* domain = info->host->domain(term.topology_key);
    if (domain != nullptr && counts_for(model, term, owner, *info->pod)) domains[*domain].push_back(info);
  }
  return domains;
}

void check_anti_affinity(ClusterModel& model, const PodInfos& replicas, const AffinityTerm& term) {
  auto domains = selected_by_domain(model, term, *replicas.front()->pod);
  for (const PodInfo* info : replicas) {
    const Symbol* domain = info->host->domain(term.topology_key);
    if (domain == nullptr || info->host->guessed_labels.contains(term.topology_key)) continue;
    const auto* conflicting = find_if(
        domains[*domain], [&](const PodInfo* other) { return other != info && (info->planned || other->planned); });
    if (conflicting != nullptr)
      model.reject("AntiAffinity", *info,
                   fmt::format("it must not share {} with {}", term.topology_key, (*conflicting)->pod->full_name()));
  }
}

void check_affinity(ClusterModel& model, const PodInfos& replicas, const AffinityTerm& term) {
  const PodInfo& first = *replicas.front();
  const auto is_other_pod = [&](const PodInfo* other) {
    return other->pod->spec != first.pod->spec || other->pod->labels != first.pod->labels || !other->planned;
  };
  // The first pods of a set that selects itself may start in any one domain, if no selected pod ran before.
  bool may_start = counts_for(model, term, *first.pod, *first.pod);
  std::set<Symbol> with_other_pods;
  for (const auto& [domain, pods] : selected_by_domain(model, term, *first.pod)) {
    may_start &= std::ranges::all_of(pods, &PodInfo::planned);
    if (std::ranges::any_of(pods, is_other_pod)) with_other_pods.insert(domain);
  }
  const bool evictions = model.changes.evicts_any(term.selector);
  const Symbol* started = nullptr;
  for (const PodInfo* info : replicas) {
    if (!info->planned || info->host->guessed_labels.contains(term.topology_key)) continue;
    const Symbol* domain = info->host->domain(term.topology_key);
    if (domain != nullptr && (evictions || with_other_pods.contains(*domain))) continue;
    if (may_start && started == nullptr) started = domain;
    if (domain == nullptr || started == nullptr || *started != *domain)
      model.reject("Affinity", *info, fmt::format("no pod that it must share {} with is there", term.topology_key));
  }
}

}  // namespace

bool has_same(const std::vector<Symbol>& keys, const Pod& owner, const Pod& other, bool wanted) {
  return std::ranges::all_of(keys, [&](Symbol key) {
    return !owner.labels.contains(key) ||
           (other.labels.contains(key) && other.labels.get(key) == owner.labels.get(key)) == wanted;
  });
}

void check_affinities(ClusterModel& model) {
  std::set<Labels> arriving;
  for (const PodInfo* info : model.changes.arrivals) arriving.insert(info->pod->labels);
  std::vector<std::size_t> concerned = model.changes.replica_sets_of_arrivals();
  for (const Labels& labels : arriving) append(concerned, model.index.repelled_by(labels));
  sort_unique(concerned);

  for (const std::size_t replica_set : concerned) {
    const PodInfos replicas = model.index.replicas(replica_set);
    if (replicas.empty()) continue;
    const bool planned = std::ranges::any_of(replicas, &PodInfo::planned);
    for (const AffinityTerm& term : replicas.front()->pod->spec->affinity) {
      if (term.required() && term.anti) check_anti_affinity(model, replicas, term);
      if (term.required() && !term.anti && planned) check_affinity(model, replicas, term);
    }
  }
}

}  // namespace sim::detail::checker
