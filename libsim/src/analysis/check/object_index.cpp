#include "analysis/check/object_index.hpp"

namespace sim::detail::checker {
namespace {

PodInfos with_a_node(PodInfos pods) {
  std::erase_if(pods, [](const PodInfo* info) { return info->host == nullptr; });
  return pods;
}

}  // namespace

ObjectIndex::ObjectIndex(const Snapshot& snapshot) {
  for (const Namespace& each : snapshot.namespaces) namespaces_.try_emplace(each.name, each.labels);
  for (const Claim& each : snapshot.claims) claims_[{each.ns, each.name}] = &each;
  for (const Volume& each : snapshot.volumes) {
    volumes_[each.name] = &each;
    volumes_by_claim_[each.claim_name].push_back(&each);
  }
}

void ObjectIndex::add(PodInfo& info) {
  const Pod& pod = *info.pod;
  all_pods_.push_back(&info);
  for (const Pair& each : pod.labels) by_label_[each].push_back(&info);
  for (const Symbol name : pod.claims) by_claim_[{pod.ns, name}].push_back(&info);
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
  replica_sets_[entry->second].push_back(&info);
  info.replica_set = entry->second;
}

void ObjectIndex::add_rules(const PodSpec& spec, std::size_t replica_set) {
  for (const AffinityTerm& term : spec.affinity) {
    if (!term.anti || !term.required() || !term.selector) continue;
    if (const auto labels = selective_labels(*term.selector)) {
      for (const Pair& each : *labels) repelled_by_label_[each].push_back(replica_set);
    } else {
      repelled_by_any_.push_back(replica_set);
    }
  }
}

std::optional<std::vector<ObjectIndex::Pair>> ObjectIndex::selective_labels(const Selector& selector) const {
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

PodInfos ObjectIndex::selected_by(const Selector& selector) const {
  PodInfos found;
  if (const auto labels = selective_labels(selector)) {
    for (const Pair& each : *labels) append(found, entry_or_empty(by_label_, each));
  } else {
    found = all_pods_;
  }
  std::erase_if(found, [&](const PodInfo* info) { return !selector.matches(info->pod->labels); });
  return with_a_node(std::move(found));
}

PodInfos ObjectIndex::replicas(std::size_t replica_set) const { return with_a_node(replica_sets_[replica_set]); }

std::vector<std::size_t> ObjectIndex::repelled_by(const Labels& labels) const {
  std::vector<std::size_t> found = repelled_by_any_;
  for (const Pair& each : labels) append(found, entry_or_empty(repelled_by_label_, each));
  return found;
}

Labels ObjectIndex::namespace_labels(Symbol name) const {
  return namespaces_.contains(name) ? namespaces_.at(name) : Labels{{label::namespace_name, name}};
}

const Claim* ObjectIndex::claim(Symbol ns, Symbol name) const { return entry_or_empty(claims_, Pair{ns, name}); }

const Volume* ObjectIndex::volume(Symbol name) const { return entry_or_empty(volumes_, name); }

PodInfos ObjectIndex::users_of(const Claim& claim) const {
  return with_a_node(entry_or_empty(by_claim_, Pair{claim.ns, claim.name}));
}

const std::vector<const Volume*>& ObjectIndex::volumes_kept_for(Symbol claim_name) const {
  return entry_or_empty(volumes_by_claim_, claim_name);
}

}  // namespace sim::detail::checker
