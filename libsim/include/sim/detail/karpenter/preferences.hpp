#pragma once

#include <algorithm>
#include <vector>

#include "sim/detail/karpenter/eligibility.hpp"

namespace sim::detail::karpenter {

/// The constraints that Karpenter still enforces for a pod. It treats preferences as hard constraints, and drops them
/// one at a time while the pod fits nowhere.
class Preferences {
 public:
  Preferences(const PodSpec& spec, bool ignore_preferences)
      : spec_(&spec),
        alternatives_(node_alternatives(spec.node_selector, spec.required_nodes)),
        tolerations_(spec.tolerations) {
    if (!ignore_preferences) preferred_ = preferences_by_weight(spec);
    for (std::size_t i = 0; i < spec.affinity.size(); ++i) {
      if (spec.affinity[i].required() || !ignore_preferences) affinity_.push_back(i);
    }
    for (std::size_t i = 0; i < spec.spread.size(); ++i) {
      if (spec.spread[i].required || !ignore_preferences) spread_.push_back(i);
    }
  }

  /// The `nodeSelector` with each remaining required term. Only the first is planned for.
  [[nodiscard]] const std::vector<Selector>& alternatives() const { return alternatives_; }
  [[nodiscard]] const std::vector<Toleration>& tolerations() const { return tolerations_; }
  /// `affinity` and `spread` are indexes into the `PodSpec` lists of the same names.
  [[nodiscard]] const std::vector<std::size_t>& affinity() const { return affinity_; }
  [[nodiscard]] const std::vector<std::size_t>& spread() const { return spread_; }

  /// The first alternative with the heaviest preference.
  [[nodiscard]] Selector node_requirements() const {
    Selector selector = alternatives_.front();
    if (!preferred_.empty()) selector.require(canonical(preferred_.front()->labels));
    return selector;
  }

  /// Drops one constraint, or returns false if none is left to drop. Alternative required terms are dropped before any
  /// preference, so only the last term is ever tried without the preferences.
  bool relax(bool pools_have_soft_taints) {
    return drop_first(alternatives_, 1) || drop_heaviest_affinity(false) || drop_heaviest_affinity(true) ||
           drop_first(preferred_, 0) || drop_soft_spread() || (pools_have_soft_taints && tolerate_soft_taints());
  }

 private:
  template <class Item>
  static bool drop_first(std::vector<Item>& items, std::size_t keep) {
    if (items.size() <= keep) return false;
    items.erase(items.begin());
    return true;
  }

  bool drop_heaviest_affinity(bool anti) {
    const auto weight = [&](std::size_t i) { return spec_->affinity[i].anti == anti ? spec_->affinity[i].weight : 0; };
    const auto heaviest = std::ranges::max_element(affinity_, {}, weight);
    if (heaviest == affinity_.end() || weight(*heaviest) == 0) return false;
    affinity_.erase(heaviest);
    return true;
  }

  /// As upstream, the last constraint moves into the gap, which affects which one is dropped next.
  bool drop_soft_spread() {
    std::size_t* soft = find_if(spread_, [&](std::size_t i) { return !spec_->spread[i].required; });
    if (soft == nullptr) return false;
    *soft = spread_.back();
    spread_.pop_back();
    return true;
  }

  bool tolerate_soft_taints() {
    if (contains(tolerations_, soft_taint_toleration)) return false;
    tolerations_.push_back(soft_taint_toleration);
    return true;
  }

  const PodSpec* spec_;
  std::vector<Selector> alternatives_;
  std::vector<Toleration> tolerations_;
  std::vector<const NodeTerm*> preferred_;
  std::vector<std::size_t> affinity_;
  std::vector<std::size_t> spread_;
};

}  // namespace sim::detail::karpenter
