#pragma once

#include <cmath>
#include <map>
#include <span>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// The NodeOverlays in effect: none if the feature gate is off.
inline std::span<const NodeOverlay> overlays_of(const Snapshot& snapshot) {
  return std::span(snapshot.overlays)
      .first(snapshot.karpenter.node_overlay.value_or(true) ? snapshot.overlays.size() : 0);
}

inline HourlyPrice adjusted(HourlyPrice price, const NodeOverlay::Price& change) {
  return {std::max<std::int64_t>(
      std::llround(static_cast<double>(price.nano_usd) * change.factor) + change.offset.nano_usd, 0)};
}

/// Which NodeOverlay sets each offering's price, and each resource of an instance type. The highest weight wins. If two
/// overlays of equal weight change the same thing, the one whose name sorts first is dropped entirely.
class OverlayStore {
 public:
  /// An instance type's index in the catalog, and a market's index in the `TypeTable`.
  using Offering = std::pair<std::size_t, std::size_t>;

  OverlayStore() = default;

  /// `selected(overlay)` lists the offerings that its requirements match.
  template <class Select>
  OverlayStore(std::span<const NodeOverlay> overlays, Select selected) {
    auto order = map_to_vector(overlays, [](const NodeOverlay& each) { return &each; });
    std::ranges::sort(order, std::greater{},
                      [](const NodeOverlay* each) { return std::pair(each->weight, each->name.text()); });
    for (const NodeOverlay* overlay : order) {
      const std::vector<Offering> offerings = selected(*overlay);
      if (std::ranges::any_of(offerings, [&](const Offering& each) { return conflicts(*overlay, each); })) {
        dropped_.push_back(overlay->name);
      } else {
        for (const Offering& each : offerings) store(*overlay, each);
      }
    }
  }

  /// Null if no overlay changes the offering's price.
  [[nodiscard]] const NodeOverlay::Price* price_change(const Offering& offering) const {
    const auto found = prices_.find(offering);
    return found != prices_.end() ? &found->second.value : nullptr;
  }

  /// Calls `visit(type, resource, amount)`.
  template <class Visit>
  void for_each_capacity(Visit visit) const {
    for (const auto& [key, update] : capacities_) visit(key.first, key.second, update.value);
  }

  [[nodiscard]] const std::vector<Symbol>& dropped() const { return dropped_; }

 private:
  template <class Value>
  struct Update {
    Value value;
    std::int32_t lowest_weight = 0;  ///< The weight of the last overlay that tried to set the value.
  };

  [[nodiscard]] bool conflicts(const NodeOverlay& overlay, const Offering& offering) const {
    const auto is_tied = [&](const auto& updates, const auto& key) {
      const auto found = updates.find(key);
      return found != updates.end() && found->second.lowest_weight == overlay.weight;
    };
    return (overlay.price && is_tied(prices_, offering)) ||
           std::ranges::any_of(overlay.capacity, [&](const auto& each) {
             return is_tied(capacities_, std::pair(offering.first, each.first));
           });
  }

  void store(const NodeOverlay& overlay, const Offering& offering) {
    if (overlay.price) prices_.insert({offering, {*overlay.price}}).first->second.lowest_weight = overlay.weight;
    for (const auto& [name, amount] : overlay.capacity)
      capacities_.insert({{offering.first, name}, {amount}}).first->second.lowest_weight = overlay.weight;
  }

  std::map<Offering, Update<NodeOverlay::Price>> prices_;
  std::map<std::pair<std::size_t, Symbol>, Update<std::int64_t>> capacities_;
  std::vector<Symbol> dropped_;
};

}  // namespace sim::detail
