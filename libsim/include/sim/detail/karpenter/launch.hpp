#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/detail/cloud/observed_capacity.hpp"
#include "sim/detail/karpenter/planned_node_claims.hpp"

// Turns a planned NodeClaim into an EC2 Fleet request, and the granted instance into a node.

namespace sim::detail::karpenter {

/// The most instance types that a NodeClaim lists, and the most that a fleet request lists.
inline constexpr std::size_t types_per_claim = 600;
inline constexpr std::size_t types_per_fleet = 60;

/// Bare metal and accelerated types, which Karpenter launches only if no other type fits.
inline bool is_exotic(const TypeTable& table, std::size_t type) {
  constexpr std::array devices{resource::nvidia_gpu, resource::amd_gpu, resource::gaudi, resource::neuron};
  return table.type(type).name.find("metal") != std::string::npos ||
         std::ranges::any_of(devices, [&](Symbol name) { return table.capacity(type).extended.contains(name); });
}

/// The subset of `types` for which the pool's class has an AMI. All of them if its AMIs are unknown.
inline TypeSet with_an_image(const NodeClaimTemplate& node_template, const TypeSet& types) {
  const NodeClass& node_class = node_template.table().node_class();
  if (node_class.uses_alias || node_class.images.empty()) return types;
  TypeSet bootable(node_template.table().size());
  for (const NodeClass::Image& image : node_class.images) bootable |= node_template.with_labels(image.requirements);
  return bootable & types;
}

/// Filters a planned NodeClaim's offers step by step, as Karpenter does between planning and the call to EC2.
class FleetRequest {
 public:
  FleetRequest(const PlannedNodeClaim& node_claim, const Selector& requirements)
      : node_claim_(node_claim), requirements_(requirements), table_(node_claim.node_template->table()) {
    const auto usable = map_to_vector(table_.markets(), [&](const Market& market) -> std::uint8_t {
      const bool held = market.reservation != nullptr && contains(node_claim.reservations, market.reservation->id);
      return (held || (market.reservation == nullptr && node_claim.reservations.empty())) &&
             NodeClaimTemplate::can_buy_in(market, requirements);
    });
    std::ranges::copy_if(node_claim.node_template->offers(), std::back_inserter(offers_), [&](const Offer& offer) {
      return usable[offer.market] != 0 && node_claim.types.contains(offer.type);
    });
  }

  /// Fills `chosen` with the offers, best first, or returns the reason why there are none.
  std::optional<Cause> choose(bool strict_min_values, std::vector<Offer>& chosen) {
    const TypeSet named = keep_cheapest_types(types_per_claim);
    if (strict_min_values && !node_claim_.node_template->spans(node_claim_.min_values, named)) {
      return Cause{
          PendingReason::MinValuesNotMet,
          fmt::format("the {} cheapest instance types that NodePool {} could launch for it do not meet its minValues",
                      types_per_claim, node_claim_.node_template->pool().name)};
    }
    if (auto rejection = validate_min_values()) return rejection;
    if (!node_claim_.reservations.empty()) {
      std::ranges::stable_sort(offers_, {},
                               [&](const Offer& offer) { return table_.type(offer.type).on_demand_price; });
    }
    if (node_claim_.min_values.empty()) {
      const TypeSet ordinary = named.where([&](std::size_t type) { return !is_exotic(table_, type); });
      if (!ordinary.empty()) keep_types(ordinary);
      drop_spot_above_on_demand();
    }
    keep_types(with_an_image(*node_claim_.node_template, named));
    if (offers_.empty()) {
      return Cause{
          PendingReason::NodeClassNotReady,
          fmt::format("EC2NodeClass {} has no AMI for any instance type that suits it", table_.node_class().name)};
    }
    if (std::ranges::any_of(offers_, [&](const Offer& offer) { return is_spot(offer); })) {
      std::erase_if(offers_, [&](const Offer& offer) { return !is_spot(offer); });
    }
    keep_cheapest_types(types_per_fleet);
    chosen = std::move(offers_);
    return std::nullopt;
  }

 private:
  /// Karpenter counts the values that the instance types offer, though its pods may have narrowed the requirement
  /// itself. The NodeClaim's CRD refuses a list that is shorter than its `minValues`.
  [[nodiscard]] std::optional<Cause> validate_min_values() const {
    for (const auto& [key, wanted] : node_claim_.min_values) {
      const Requirement* narrowed = requirements_.find(key);
      if (narrowed == nullptr || narrowed->is_complement() || std::ssize(narrowed->values()) >= wanted) continue;
      return Cause{
          PendingReason::MinValuesNotMet,
          fmt::format("NodePool {} wants minValues {} of {}, and a node for it can only have {}, so the API server "
                      "rejects the NodeClaim",
                      node_claim_.node_template->pool().name, wanted, key, fmt::join(narrowed->values(), " or "))};
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_spot(const Offer& offer) const {
    return table_.markets()[offer.market].capacity_type == value::spot;
  }

  void keep_types(const TypeSet& types) {
    std::erase_if(offers_, [&](const Offer& offer) { return !types.contains(offer.type); });
  }

  TypeSet keep_cheapest_types(std::size_t most) {
    TypeSet kept(table_.size());
    std::size_t count = 0;
    for (const Offer& offer : offers_) {
      if (kept.contains(offer.type)) continue;
      if (count++ == most) break;
      kept.insert(offer.type);
    }
    if (count > most) keep_types(kept);
    return kept;
  }

  void drop_spot_above_on_demand() {
    const Offer* on_demand = find_if(offers_, [&](const Offer& offer) { return !is_spot(offer); });
    if (on_demand == nullptr) return;
    std::erase_if(offers_, [&, ceiling = on_demand->price](const Offer& offer) {
      return is_spot(offer) && offer.price > ceiling;
    });
  }

  const PlannedNodeClaim& node_claim_;
  const Selector& requirements_;
  const TypeTable& table_;
  std::vector<Offer> offers_;
};

/// The value that Karpenter picks for a custom label that the requirements leave open; nullopt if it sets none.
inline std::optional<Symbol> pick_label_value(const Requirement& requirement, Symbols& symbols,
                                              TieBreaker& tie_breaker) {
  if (requirement.is_complement()) {  // any number will do
    std::int64_t number = std::min(std::max<std::int64_t>(requirement.low(), 0), requirement.high());
    while (number < requirement.high() && !requirement.allows(symbols.intern(std::to_string(number)))) ++number;
    return symbols.intern(std::to_string(number));
  }
  if (requirement.values().empty()) return std::nullopt;
  std::vector<Symbol> values = requirement.values();
  std::ranges::sort(values, ByText{});
  return values[tie_breaker.pick(values.size())];
}

/// The node that a launch becomes once it is initialised and has lost its startup taints.
inline Node make_node(Symbol name, const NodePool& pool, TypeTable& table, const Selector& requirements,
                      const Offer& offer, const ObservedCapacity& observed_capacity, Symbols& symbols,
                      TieBreaker& tie_breaker) {
  Node node{.name = name, .provider_id = name.str(), .labels = pool.labels, .taints = pool.taints};
  node.labels.fill_from(identity_labels(pool));
  node.labels.fill_from(table.labels(offer.type));
  node.labels.fill_from(table.markets()[offer.market].labels);
  node.labels[label::tenancy] =
      requirements.allows(label::tenancy, value::default_name) ? value::default_name : symbols.intern("dedicated");
  add_joining_labels(node);
  for (const auto& [key, requirement] : requirements) {
    if (node.labels.contains(key) || is_well_known(key)) continue;
    if (const auto value = pick_label_value(requirement, symbols, tie_breaker)) node.labels[key] = *value;
  }
  observed_capacity.set_capacity(node, table, offer.type);
  return node;
}

/// The node that one of the snapshot's starting nodes becomes.
inline Node finish_starting(const NodeState& state) {
  const NodeView view(state);
  Node node = *state.node;
  node.labels.fill_from(state.claim->labels);
  for (const Symbol stage : {label::registered, label::initialized}) node.labels[stage] = value::yes;
  add_joining_labels(node);
  node.taints = view.taints();
  node.capacity = view.capacity();
  node.allocatable = view.allocatable();
  return node;
}

}  // namespace sim::detail::karpenter
