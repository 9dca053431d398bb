#pragma once

#include <set>
#include <tuple>

#include "sim/detail/cluster/ids.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail::checker {

struct NodeInfo;

/// A pod, and where it is.
struct PodInfo {
  const Pod* pod = nullptr;
  PodId id;  ///< None for the pod that a DaemonSet starts on a new node.
  NodeInfo* host = nullptr;
  bool waiting = false;                    ///< A plan must place it, or list it as pending.
  bool planned = false;                    ///< The plan that is being checked put it there.
  std::optional<std::size_t> replica_set;  ///< If it has an affinity term or a spread constraint.
};

/// A node, and the pods on it.
struct NodeInfo {
  Node node;
  /// The most allocatable that the node could have. It exceeds `node`'s if Karpenter's estimate is too high.
  Resources best_case;
  FlatMap<Symbol, std::int64_t> best_case_attach_limits;
  int round = 0;       ///< Zero unless the plan that is being checked buys it.
  bool joined = true;  ///< False while it is only a NodeClaim.
  bool starting = false;
  bool leaving = false;
  bool has_grace_period = false;
  std::set<Symbol> guessed_labels;  ///< Open labels that the plan gives no value for.
  std::vector<PodInfo*> pods;

  /// The node's value of a topology key, or null.
  [[nodiscard]] const Symbol* domain(Symbol key) const { return node.labels.find(key); }

  /// Sets the best case to exactly what `node` has.
  void reset_best_case() {
    best_case = node.allocatable;
    best_case_attach_limits = node.attach_limits;
    guessed_labels.clear();
  }
};

using PodInfos = std::vector<const PodInfo*>;

/// Finds pods and storage without a search of the whole cluster. It counts nothing, so a move cannot put it out of
/// date. The pods that it returns are those that have a node at the time.
class ObjectIndex {
 public:
  explicit ObjectIndex(const Snapshot& snapshot) {
    for (const Namespace& each : snapshot.namespaces) namespaces_.try_emplace(each.name, each.labels);
    for (const Claim& each : snapshot.claims) claims_[{each.ns, each.name}] = &each;
    for (const Volume& each : snapshot.volumes) {
      volumes_[each.name] = &each;
      volumes_by_claim_[each.claim_name].push_back(&each);
    }
  }

  /// Also sets the pod's replica set: the pods with the same spec, namespace and labels, whose rules mean the same.
  void add(PodInfo& info) {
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

  [[nodiscard]] PodInfos selected_by(const Selector& selector) const {
    PodInfos found;
    if (const auto labels = selective_labels(selector)) {
      for (const Pair& each : *labels) append(found, entry_or_empty(by_label_, each));
    } else {
      found = all_pods_;
    }
    std::erase_if(found, [&](const PodInfo* info) { return !selector.matches(info->pod->labels); });
    return with_a_node(found);
  }

  [[nodiscard]] PodInfos replicas(std::size_t replica_set) const { return with_a_node(replica_sets_[replica_set]); }

  /// The replica sets with a required anti-affinity term that may select these labels.
  [[nodiscard]] std::vector<std::size_t> repelled_by(const Labels& labels) const {
    std::vector<std::size_t> found = repelled_by_any_;
    for (const Pair& each : labels) append(found, entry_or_empty(repelled_by_label_, each));
    return found;
  }

  /// Whether some pod's node affinity has `NotIn` on this label.
  [[nodiscard]] bool is_avoided(Symbol key) const { return avoided_keys_.contains(key); }

  [[nodiscard]] Labels namespace_labels(Symbol name) const {
    return namespaces_.contains(name) ? namespaces_.at(name) : Labels{{label::namespace_name, name}};
  }

  /// `claim` and `volume` return null if there is no such object.
  [[nodiscard]] const Claim* claim(Symbol ns, Symbol name) const { return entry_or_empty(claims_, Pair{ns, name}); }
  [[nodiscard]] const Volume* volume(Symbol name) const { return entry_or_empty(volumes_, name); }

  [[nodiscard]] PodInfos users_of(const Claim& claim) const {
    return with_a_node(entry_or_empty(by_claim_, Pair{claim.ns, claim.name}));
  }

  /// For an empty name, the volumes that any claim may take.
  [[nodiscard]] const std::vector<const Volume*>& volumes_kept_for(Symbol claim_name) const {
    return entry_or_empty(volumes_by_claim_, claim_name);
  }

 private:
  using Pair = std::pair<Symbol, Symbol>;

  static PodInfos with_a_node(const PodInfos& pods) { return filtered(pods, &PodInfo::host); }

  /// Labels of which every selected pod has one, chosen to match few pods. Nullopt if the selector has no `In`.
  [[nodiscard]] std::optional<std::vector<Pair>> selective_labels(const Selector& selector) const {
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

  void add_rules(const PodSpec& spec, std::size_t replica_set) {
    for (const AffinityTerm& term : spec.affinity) {
      if (!term.anti || !term.required() || !term.selector) continue;
      if (const auto labels = selective_labels(*term.selector)) {
        for (const Pair& each : *labels) repelled_by_label_[each].push_back(replica_set);
      } else {
        repelled_by_any_.push_back(replica_set);
      }
    }
  }

  PodInfos all_pods_;
  std::map<Pair, PodInfos> by_label_;
  std::map<Pair, PodInfos> by_claim_;
  std::map<std::tuple<const PodSpec*, Symbol, Labels>, std::size_t> replica_set_of_;
  std::vector<PodInfos> replica_sets_;
  std::map<Pair, std::vector<std::size_t>> repelled_by_label_;
  std::vector<std::size_t> repelled_by_any_;
  std::set<Symbol> avoided_keys_;
  std::map<Symbol, Labels> namespaces_;
  std::map<Pair, const Claim*> claims_;
  std::map<Symbol, const Volume*> volumes_;
  std::map<Symbol, std::vector<const Volume*>> volumes_by_claim_;
};

}  // namespace sim::detail::checker
