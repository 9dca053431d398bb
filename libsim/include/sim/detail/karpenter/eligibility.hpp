#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sim/detail/karpenter/daemons.hpp"
#include "sim/model/plan.hpp"

// What Karpenter checks before it plans for a pod: whether to ignore the pod, and where its volumes allow it to run.

namespace sim::detail::karpenter {

/// Labels that only Karpenter may set, and that a pod therefore may not ask a new node for.
inline bool is_restricted(Symbol key) {
  if (is_well_known(key)) return false;
  const std::size_t slash = key.text().find('/');
  const std::string domain = "." + std::string(key.text().substr(0, slash == std::string_view::npos ? 0 : slash));
  return key == label::hostname || domain.ends_with(".karpenter.sh") || domain.ends_with(".karpenter.k8s.aws");
}

/// The preferred node affinity terms, heaviest first.
inline std::vector<const NodeTerm*> preferences_by_weight(const PodSpec& spec) {
  auto terms = map_to_vector(spec.preferred_nodes, [](const NodeTerm& term) { return &term; });
  std::ranges::stable_sort(terms, std::greater{}, &NodeTerm::weight);
  return terms;
}

inline std::optional<Cause> validate_term(const Selector& term) {
  for (const auto& [key, requirement] : term) {
    if (is_restricted(key)) {
      return Cause{PendingReason::NoMatchingLabels, fmt::format("Karpenter ignores pods that select nodes by {}", key)};
    }
    const auto* known = key == label::tenancy ? "default or dedicated" : "spot, on-demand or reserved";
    const auto is_known = [&, name = key](Symbol each) {
      return name == label::tenancy ? each == value::default_name || each.text() == "dedicated"
                                    : each == value::spot || each == value::on_demand || each == value::reserved;
    };
    if ((key == label::capacity_type || key == label::tenancy) && !requirement.is_complement() &&
        !requirement.values().empty() && std::ranges::none_of(requirement.values(), is_known)) {
      return Cause{PendingReason::NoMatchingLabels,
                   fmt::format("it asks for {} {}, which can only be {}", key, list_some(requirement.values()), known)};
    }
  }
  return std::nullopt;
}

/// Why Karpenter ignores a pod with this spec; nullopt if it does not.
inline std::optional<Cause> validate_pod(const PodSpec& spec) {
  if (spec.claims_devices) {
    return Cause{PendingReason::NotSupported, "Karpenter ignores pods with dynamic resource claims"};
  }
  if (std::ranges::any_of(spec.required_nodes, [](const NodeTerm& term) { return term.name.has_value(); })) {
    return Cause{PendingReason::NotSupported, "Karpenter ignores pods whose node affinity has matchFields"};
  }
  if (auto cause = validate_term(Selector::of(spec.node_selector))) return cause;
  for (const NodeTerm& term : spec.required_nodes) {
    if (auto cause = validate_term(term.labels)) return cause;
  }
  Selector first_choice = node_alternatives(spec.node_selector, spec.required_nodes).front();
  if (!spec.preferred_nodes.empty()) first_choice.require(preferences_by_weight(spec).front()->labels);
  if (const Requirement* pool = first_choice.find(label::pool);
      pool != nullptr && !pool->is_complement() && pool->values().empty()) {
    return Cause{PendingReason::NoMatchingLabels, "it keeps off Karpenter's nodes, and no other node takes it"};
  }
  return std::nullopt;
}

inline bool is_usable(const ClaimState& state) {
  if (state.claim == nullptr || state.claim->lost || state.claim->terminating) return false;
  return state.names_volume ? state.bound && state.volume && !state.volume->terminating : state.waits_for_consumer();
}

/// The topologies in which a claim's volume exists or may be provisioned. Empty means anywhere.
inline std::vector<Selector> topologies_of(const ClaimState& state) {
  std::vector<Selector> places;
  for (const Selector& term : state.volume ? state.volume->node_affinity : state.storage_class->allowed_topologies) {
    if (term.empty()) continue;
    places.push_back(canonical(term));
    // Karpenter plans as if a local disk could follow its pod to another host.
    if (state.volume && state.volume->local) places.back().erase(label::hostname);
  }
  return places;
}

/// The alternative sets of requirements that suit all of a pod's usable claims. There is always at least one set, but
/// it is unsatisfiable if the volumes are in different zones.
inline std::vector<Selector> volume_alternatives(const Storage& storage, const std::vector<ClaimId>& claims) {
  std::vector<Selector> alternatives(1);
  for (const ClaimId claim : claims) {
    const std::vector<Selector> places = topologies_of(storage[claim]);
    if (places.empty()) continue;
    std::vector<Selector> agreeing;
    for (const Selector& so_far : alternatives) {
      for (const Selector& place : places) {
        if (!agree(so_far, place)) continue;
        Selector both = so_far;
        both.require(place);
        if (!contains(agreeing, both)) agreeing.push_back(std::move(both));
      }
    }
    if (agreeing.empty()) agreeing.emplace_back(alternatives.front()).require(places.front());
    alternatives = std::move(agreeing);
  }
  return alternatives;
}

}  // namespace sim::detail::karpenter
