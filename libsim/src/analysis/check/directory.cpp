#include "analysis/check/directory.hpp"

namespace sim::detail::checker {
namespace {

Guests seated(Guests guests) {
  std::erase_if(guests, [](const Guest* guest) { return guest->host == nullptr; });
  return guests;
}

}  // namespace

Directory::Directory(const Snapshot& snapshot) {
  for (const Namespace& each : snapshot.namespaces) namespaces_.try_emplace(each.name, each.labels);
  for (const Claim& each : snapshot.claims) claims_[{each.ns, each.name}] = &each;
  for (const Volume& each : snapshot.volumes) {
    volumes_[each.name] = &each;
    volumes_by_claim_[each.claim_name].push_back(&each);
  }
}

void Directory::add(Guest& guest) {
  const Pod& pod = *guest.pod;
  everyone_.push_back(&guest);
  for (const Pair& each : pod.labels) by_label_[each].push_back(&guest);
  for (const Symbol name : pod.claims) by_claim_[{pod.ns, name}].push_back(&guest);
  for (const auto* terms : {&pod.spec->required_nodes, &pod.spec->preferred_nodes}) {
    for (const NodeTerm& term : *terms) {
      for (const auto& [key, requirement] : term.labels) {
        if (requirement.is_complement() && !requirement.values().empty()) avoided_keys_.insert(key);
      }
    }
  }
  if (pod.spec->affinity.empty() && pod.spec->spread.empty()) return;
  const auto [entry, added] = replica_set_of_.try_emplace({pod.spec.get(), pod.ns, pod.labels}, replica_sets_.size());
  if (added) {
    replica_sets_.emplace_back();
    add_rules(*pod.spec, entry->second);
  }
  replica_sets_[entry->second].push_back(&guest);
  guest.replica_set = entry->second;
}

void Directory::add_rules(const PodSpec& spec, std::size_t replica_set) {
  for (const AffinityTerm& term : spec.affinity) {
    if (!term.anti || !term.required() || !term.selector) continue;
    if (const auto labels = telling_labels(*term.selector)) {
      for (const Pair& each : *labels) wary_by_label_[each].push_back(replica_set);
    } else {
      wary_of_any_.push_back(replica_set);
    }
  }
}

std::optional<std::vector<Directory::Pair>> Directory::telling_labels(const Selector& selector) const {
  std::optional<std::vector<Pair>> best;
  std::size_t fewest = 0;
  for (const auto& [key, requirement] : selector) {
    if (requirement.is_complement() || requirement.allows_absence()) continue;
    std::vector<Pair> labels;
    std::size_t pods = 0;
    for (const Symbol each : requirement.values())
      pods += entry_or_empty(by_label_, labels.emplace_back(key, each)).size();
    if (best && pods >= fewest) continue;
    best = std::move(labels);
    fewest = pods;
  }
  return best;
}

Guests Directory::selected_by(const Selector& selector) const {
  Guests found;
  if (const auto labels = telling_labels(selector)) {
    for (const Pair& each : *labels) append(found, entry_or_empty(by_label_, each));
  } else {
    found = everyone_;
  }
  std::erase_if(found, [&](const Guest* guest) { return !selector.matches(guest->pod->labels); });
  return seated(std::move(found));
}

Guests Directory::replicas(std::size_t replica_set) const { return seated(replica_sets_[replica_set]); }

std::vector<std::size_t> Directory::wary_of(const Labels& labels) const {
  std::vector<std::size_t> found = wary_of_any_;
  for (const Pair& each : labels) append(found, entry_or_empty(wary_by_label_, each));
  return found;
}

Labels Directory::namespace_labels(Symbol name) const {
  return namespaces_.contains(name) ? namespaces_.at(name) : Labels{{label::namespace_name, name}};
}

const Claim* Directory::claim(Symbol ns, Symbol name) const { return entry_or_empty(claims_, Pair{ns, name}); }

const Volume* Directory::volume(Symbol name) const { return entry_or_empty(volumes_, name); }

Guests Directory::users_of(const Claim& claim) const {
  return seated(entry_or_empty(by_claim_, Pair{claim.ns, claim.name}));
}

const std::vector<const Volume*>& Directory::volumes_kept_for(Symbol claim_name) const {
  return entry_or_empty(volumes_by_claim_, claim_name);
}

}  // namespace sim::detail::checker
