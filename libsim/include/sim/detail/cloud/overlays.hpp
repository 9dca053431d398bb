#pragma once

#include <cmath>
#include <map>
#include <span>

#include "sim/model/snapshot.hpp"

namespace sim::detail {

/// Those that Karpenter heeds.
inline std::span<const NodeOverlay> overlays_of(const Snapshot& snapshot) {
  return std::span(snapshot.overlays)
      .first(snapshot.karpenter.node_overlay.value_or(true) ? snapshot.overlays.size() : 0);
}

inline HourlyPrice adjusted(HourlyPrice price, const NodeOverlay::Price& change) {
  return {std::max<std::int64_t>(
      std::llround(static_cast<double>(price.nano_usd) * change.factor) + change.offset.nano_usd, 0)};
}

/// Which NodeOverlay has the say on each offering's price, and on each resource of a type. The heaviest has, and of
/// two that weigh the same and change the same thing, the one whose name comes first is dropped whole.
class OverlayVerdicts {
 public:
  /// A type's place in the catalog, and a market's in the table.
  using Offering = std::pair<std::size_t, std::size_t>;

  OverlayVerdicts() = default;

  /// `selected(overlay)` lists the offerings that its requirements match.
  template <class Select>
  OverlayVerdicts(std::span<const NodeOverlay> overlays, Select selected) {
    auto order = map_to_vector(overlays, [](const NodeOverlay& each) { return &each; });
    std::ranges::sort(order, std::greater{},
                      [](const NodeOverlay* each) { return std::pair(each->weight, each->name.text()); });
    for (const NodeOverlay* overlay : order) {
      const std::vector<Offering> offerings = selected(*overlay);
      if (std::ranges::any_of(offerings, [&](const Offering& each) { return clashes(*overlay, each); })) {
        dropped_.push_back(overlay->name);
      } else {
        for (const Offering& each : offerings) enter(*overlay, each);
      }
    }
  }

  /// Null if no overlay changes it.
  [[nodiscard]] const NodeOverlay::Price* price_change(const Offering& offering) const {
    const auto found = prices_.find(offering);
    return found != prices_.end() ? &found->second.value : nullptr;
  }

  /// Calls `visit(type, resource, amount)`.
  template <class Visit>
  void for_each_capacity(Visit visit) const {
    for (const auto& [key, say] : capacities_) visit(key.first, key.second, say.value);
  }

  [[nodiscard]] const std::vector<Symbol>& dropped() const { return dropped_; }

 private:
  template <class Value>
  struct Say {
    Value value;
    std::int32_t lightest = 0;  ///< The weight of the last overlay that wanted it.
  };

  [[nodiscard]] bool clashes(const NodeOverlay& overlay, const Offering& offering) const {
    const auto is_tied = [&](const auto& says, const auto& key) {
      const auto found = says.find(key);
      return found != says.end() && found->second.lightest == overlay.weight;
    };
    return (overlay.price && is_tied(prices_, offering)) ||
           std::ranges::any_of(overlay.capacity, [&](const auto& each) {
             return is_tied(capacities_, std::pair(offering.first, each.first));
           });
  }

  void enter(const NodeOverlay& overlay, const Offering& offering) {
    if (overlay.price) prices_.insert({offering, {*overlay.price}}).first->second.lightest = overlay.weight;
    for (const auto& [name, amount] : overlay.capacity)
      capacities_.insert({{offering.first, name}, {amount}}).first->second.lightest = overlay.weight;
  }

  std::map<Offering, Say<NodeOverlay::Price>> prices_;
  std::map<std::pair<std::size_t, Symbol>, Say<std::int64_t>> capacities_;
  std::vector<Symbol> dropped_;
};

}  // namespace sim::detail
