#pragma once

#include <map>
#include <tuple>

#include "sim/model/snapshot.hpp"

#include "analysis/check/pod_info.hpp"

namespace sim::detail::checker {

using PodInfos = std::vector<const PodInfo*>;

/// Finds pods and storage without a search of the whole cluster. It counts nothing, so a move cannot put it out of
/// date. The pods that it returns are those that have a node at the time.
class ObjectIndex {
 public:
  explicit ObjectIndex(const Snapshot& snapshot);

  /// Also sets the pod's replica set: the pods with the same spec, namespace and labels, whose rules mean the same.
  void add(PodInfo& info);

  [[nodiscard]] PodInfos selected_by(const Selector& selector) const;
  [[nodiscard]] PodInfos replicas(std::size_t replica_set) const;
  /// The replica sets with a required anti-affinity term that may select these labels.
  [[nodiscard]] std::vector<std::size_t> repelled_by(const Labels& labels) const;
  /// Whether some pod's node affinity has `NotIn` on this label.
  [[nodiscard]] bool is_avoided(Symbol key) const { return avoided_keys_.contains(key); }
  [[nodiscard]] Labels namespace_labels(Symbol name) const;

  /// `claim` and `volume` return null if there is no such object.
  [[nodiscard]] const Claim* claim(Symbol ns, Symbol name) const;
  [[nodiscard]] const Volume* volume(Symbol name) const;
  [[nodiscard]] PodInfos users_of(const Claim& claim) const;
  /// For an empty name, the volumes that any claim may take.
  [[nodiscard]] const std::vector<const Volume*>& volumes_kept_for(Symbol claim_name) const;

 private:
  using Pair = std::pair<Symbol, Symbol>;

  /// Labels of which every selected pod has one, chosen to match few pods. Nullopt if the selector has no `In`.
  [[nodiscard]] std::optional<std::vector<Pair>> selective_labels(const Selector& selector) const;
  void add_rules(const PodSpec& spec, std::size_t replica_set);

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
