#include "control/disruption/replacement.hpp"

namespace sim::detail::disruption {

Replacement::Replacement(karpenter::Draft& draft, karpenter::RequirementSets& sets)
    : draft_(draft), sets_(sets), table_(draft.blueprint->table()), first_requirements_(draft.requirements) {}

/// The draft's types, cheapest first by the requirements that it came with.
std::vector<std::uint32_t> Replacement::by_price() const {
  std::vector<std::uint32_t> types;
  TypeSet seen(table_.size());
  for (const Offer& offer : offers(first_requirements_)) {
    if (!seen.contains(offer.type)) types.push_back(offer.type);
    seen.insert(offer.type);
  }
  return types;
}

std::vector<Offer> Replacement::offers(karpenter::SetId requirements) const {
  const auto usable = map_to_vector(table_.markets(), [&](const Market& market) -> std::uint8_t {
    return (market.reservation == nullptr) == draft_.reservations.empty() &&
           karpenter::Blueprint::can_buy_in(market, sets_[requirements]);
  });
  std::vector<Offer> found;
  std::ranges::copy_if(draft_.blueprint->offers(), std::back_inserter(found), [&](const Offer& offer) {
    return usable[offer.market] != 0 && draft_.types.contains(offer.type);
  });
  return found;
}

/// A type is judged by its dearest spot offer, or by its dearest on demand if it has none.
void Replacement::keep_below(HourlyPrice ceiling) {
  std::vector<std::optional<std::pair<bool, HourlyPrice>>> worst(table_.size());
  for (const Offer& offer : offers(draft_.requirements))
    worst[offer.type] =
        std::max(worst[offer.type],
                 std::optional(std::pair(table_.markets()[offer.market].capacity_type == value::spot, offer.price)));
  TypeSet(draft_.types).for_each([&](std::size_t type) {
    if (worst[type].value_or(std::pair(false, ceiling)).second >= ceiling) draft_.types.erase(type);
  });
}

void Replacement::require_spot() {
  draft_.requirements =
      sets_.both(draft_.requirements, sets_.intern({{label::capacity_type, Requirement::in({value::spot})}}));
}

std::optional<Hold> Replacement::verdict() const {
  if (draft_.types.empty()) return Hold{KeepReason::NoCheaperReplacement, draft_.pods.front()};
  return draft_.blueprint->spans(draft_.min_values, draft_.types) ? std::nullopt
                                                                  : std::optional(Hold{KeepReason::MinValuesNotMet});
}

/// With fewer to choose from, a spot node would soon be traded for one that is cheaper still, and more often
/// interrupted.
std::optional<Hold> Replacement::keep_cheapest_spot_types() {
  constexpr std::size_t enough = 15;
  if (draft_.types.size() < enough) return Hold{.reason = KeepReason::TooFewSpotTypes, .count = draft_.types.size()};
  const std::vector<std::uint32_t> cheaper = by_price();
  draft_.types.clear();
  for (const std::uint32_t type : cheaper) {
    if (draft_.types.size() >= enough && draft_.blueprint->spans(draft_.min_values, draft_.types)) break;
    draft_.types.insert(type);
  }
  return std::nullopt;
}

std::optional<Hold> Replacement::undercut(std::span<const NodeId> nodes, const Ledger& ledger, const Cluster& cluster) {
  HourlyPrice total;
  bool all_spot = true;
  for (const NodeId node : nodes) {
    total += ledger[node].cost();
    all_spot &= cluster[node].node->labels.get(label::capacity_type) == value::spot;
  }
  const bool may_be_spot =
      draft_.reservations.empty() && sets_[draft_.requirements].allows(label::capacity_type, value::spot);
  const bool spot_to_spot = all_spot && may_be_spot;
  if (spot_to_spot && !cluster.snapshot().karpenter.spot_to_spot)
    return Hold{KeepReason::SpotToSpotDisabled, draft_.pods.front()};
  if (spot_to_spot) require_spot();
  keep_below(total);
  if (auto hold = verdict()) return hold;
  if (may_be_spot) require_spot();  // its price on demand may be the higher
  if (nodes.size() == 1) return spot_to_spot ? keep_cheapest_spot_types() : std::nullopt;

  // To buy a type again that is among those removed is no better than to remove only the others.
  std::optional<HourlyPrice> ceiling;
  for (const NodeId node : nodes) {
    const Tenure& tenure = ledger[node];
    if (draft_.types.contains(static_cast<std::size_t>(tenure.type - &table_.type(0))))
      ceiling = std::min(ceiling.value_or(tenure.cost()), tenure.cost());
  }
  keep_below(ceiling.value_or(total));
  return verdict();
}

HourlyPrice Replacement::estimate() const {
  const std::vector<std::uint32_t> types = by_price();
  if (types.empty()) return {};
  for (const Offer& offer : offers(draft_.requirements)) {
    if (offer.type == types.front()) return offer.price;
  }
  return {};
}

}  // namespace sim::detail::disruption
