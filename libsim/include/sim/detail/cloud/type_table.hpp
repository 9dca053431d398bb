#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/detail/cloud/licences.hpp"
#include "sim/detail/cloud/overlays.hpp"
#include "sim/detail/cloud/selector_terms.hpp"
#include "sim/detail/cloud/type_cache.hpp"
#include "sim/model/account.hpp"

namespace sim::detail {

/// One way to buy instances in one zone: on demand, as spot, or from one capacity reservation.
struct Market {
  Symbol zone;
  Symbol zone_id;
  Symbol capacity_type;
  std::size_t catalog_zone = 0;
  const CapacityReservation* reservation = nullptr;
  Labels labels;
  TypeSet types;  ///< The types that are offered here, and have a price.
};

inline constexpr std::array market_labels{
    label::zone,           label::zone_id,          label::capacity_type,
    label::reservation_id, label::reservation_type, label::reservation_interruptible};

/// Which types have which values of one label.
struct LabelColumn {
  std::vector<std::pair<Symbol, TypeSet>> values;
  TypeSet absent;
};

inline const InstanceType* find_type(const Catalog& catalog, std::string_view name) {
  const auto found = std::ranges::lower_bound(catalog.types, name, {}, &InstanceType::name);
  return found != catalog.types.end() && found->name == name ? &*found : nullptr;
}

/// The catalog as one node class sees it: each type's resources, its labels, and the markets that sell it.
class TypeTable {
 public:
  TypeTable(std::shared_ptr<TypeCache> cache, NodeClass node_class, const KarpenterSettings& settings,
            const Account& account, Symbols& symbols)
      : cache_(std::move(cache)),
        catalog_(cache_->catalog()),
        class_(std::move(node_class)),
        symbols_(symbols),
        sizes_(cache_->sizes(class_, settings)) {
    if (class_.subnets.empty()) find_subnets(account);
    std::ranges::stable_sort(class_.subnets, ByText{}, &NodeClass::Subnet::zone);
    for (const NodeClass::Subnet& subnet : class_.subnets) {
      if (markets_.empty() || markets_.back().zone != subnet.zone) open_markets(subnet, settings, account);
    }
  }

  [[nodiscard]] std::size_t size() const { return catalog_.types.size(); }
  [[nodiscard]] const InstanceType& type(std::size_t index) const { return catalog_.types[index]; }
  /// The node class, with its subnets filled in.
  [[nodiscard]] const NodeClass& node_class() const { return class_; }
  [[nodiscard]] const Resources& capacity(std::size_t type) const { return sizes_->capacity(type); }
  [[nodiscard]] const Resources& allocatable(std::size_t type) const { return sizes_->allocatable(type); }
  /// The sizes as they are now. What the table learns later does not change them.
  [[nodiscard]] std::shared_ptr<const TypeSizes> sizes() const { return sizes_; }
  /// In the order of their zones' names.
  [[nodiscard]] const std::vector<Market>& markets() const { return markets_; }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const {
    const InstanceType* found = find_type(catalog_, name);
    return found != nullptr ? std::optional(static_cast<std::size_t>(found - catalog_.types.data())) : std::nullopt;
  }

  /// The price that an autoscaler goes by. A reservation is paid for in any case, so using it adds nothing.
  [[nodiscard]] HourlyPrice price(std::size_t index, const Market& market) const {
    if (market.reservation != nullptr) return {};
    const InstanceType& sold = type(index);
    return overlaid(
        index, market,
        (market.capacity_type == value::spot ? sold.offers[market.catalog_zone].spot_price : sold.on_demand_price)
            .value_or(HourlyPrice{}));
  }

  /// The price that results report, and that packers go by: with a licence, and less the user's discount.
  [[nodiscard]] HourlyPrice billed(std::size_t index, const Market& market) const {
    if (market.reservation != nullptr) return {};
    return billed_price(price(index, market), type(index), market.capacity_type == value::spot,
                        is_windows(class_.family), catalog_);
  }

  /// An offering's price after NodeOverlays.
  [[nodiscard]] HourlyPrice overlaid(std::size_t index, const Market& market, HourlyPrice listed) const {
    const auto* change = overlays_.price_change({index, static_cast<std::size_t>(&market - markets_.data())});
    return change != nullptr ? adjusted(listed, *change) : listed;
  }

  [[nodiscard]] const OverlayStore& overlays() const { return overlays_; }

  /// Applies NodeOverlays. They may select on the pool's labels, so the table is then valid only for that pool.
  void apply(std::span<const NodeOverlay> overlays, const NodePool& pool) {
    overlays_ = OverlayStore(overlays, [&](const NodeOverlay& each) { return selected_by(each.requirements, pool); });
    overlays_.for_each_capacity([&](std::size_t type, Symbol name, std::int64_t amount) {
      resize(type, name, amount, amount);
      const std::int64_t memory = allocatable(type).memory;
      if (is_huge_pages(name)) resize(type, resource::memory, capacity(type).memory, memory - std::min(amount, memory));
    });
  }

  /// Replaces the estimate of a type's memory with what a node reports. The overhead stays as it was estimated.
  void set_memory_capacity(std::size_t type, std::int64_t bytes) {
    resize(type, resource::memory, bytes, allocatable(type).memory + (bytes - capacity(type).memory));
  }

  /// The labels that every node of a type has, wherever it is launched.
  Labels labels(std::size_t index) {
    Labels labels{{label::region, symbols_.intern(catalog_.region)}};
    for (const TypeLabel& each : type_labels) {
      if (const auto text = each.value(type(index), class_.family))
        labels[symbols_.intern(key_of(each))] = symbols_.intern(*text);
    }
    return labels;
  }

  /// Null for a label that says nothing about instance types. A column is made when a selector first names its key.
  const LabelColumn* column(Symbol key) {
    const auto [entry, added] = columns_.try_emplace(key);
    if (added) entry->second = make_column(key);
    return entry->second ? &*entry->second : nullptr;
  }

 private:
  void resize(std::size_t type, Symbol name, std::int64_t capacity, std::int64_t allocatable) {
    if (sizes_.use_count() > 1) sizes_ = std::make_shared<TypeSizes>(*sizes_);
    sizes_->set(type, name, capacity, allocatable);
  }

  [[nodiscard]] std::string key_of(const TypeLabel& label) const {
    return class_.is_auto() ? auto_mode::own_label(label.key) : std::string(label.key);
  }

  std::vector<OverlayStore::Offering> selected_by(const Selector& selector, const NodePool& pool) {
    TypeSet types = TypeSet::full(size());
    Selector of_market;
    for (const auto& [key, requirement] : selector) {
      if (contains(market_labels, key)) {
        of_market.require(key, requirement);
      } else if (const LabelColumn* values = column(key)) {
        TypeSet allowed = requirement.allows_absence() ? values->absent : TypeSet(size());
        for (const auto& [value, having] : values->values) {
          if (requirement.allows(value)) allowed |= having;
        }
        types &= allowed;
      } else if (!requirement.allows(key == label::pool ? &pool.name : pool.labels.find(key))) {
        return {};
      }
    }
    std::vector<OverlayStore::Offering> offerings;
    for (std::size_t i = 0; i < markets_.size(); ++i) {
      if (of_market.matches(markets_[i].labels))
        types.for_each([&](std::size_t type) { offerings.emplace_back(type, i); });
    }
    return offerings;
  }

  /// For a class without a status: uses the subnets that its terms select, or else assumes one in each likely zone.
  void find_subnets(const Account& account) {
    for (const Subnet& subnet : account.subnets) {
      if (picks(class_.subnet_terms, subnet.id, subnet.tags))
        class_.subnets.push_back({subnet.id, subnet.zone, subnet.zone_id});
    }
    if (!class_.subnets.empty()) return;
    for (const Zone& zone : catalog_.zones) {
      const Symbol name = symbols_.intern(zone.name);
      if (class_.likely_zones.empty() || contains(class_.likely_zones, name))
        class_.subnets.push_back({{}, name, symbols_.intern(zone.id)});
    }
  }

  [[nodiscard]] const Zone* catalog_zone(const NodeClass::Subnet& subnet) const {
    const Zone* by_id = find_if(catalog_.zones, [&](const Zone& zone) { return zone.id == subnet.zone_id.text(); });
    return catalog_.generic_zone_names && by_id != nullptr ? by_id : find_named(catalog_.zones, subnet.zone.text());
  }

  void open_markets(const NodeClass::Subnet& subnet, const KarpenterSettings& settings, const Account& account) {
    const Zone* zone = catalog_zone(subnet);
    if (zone == nullptr) return;
    const auto open = [&](Symbol capacity_type, auto sells) -> Market& {
      Market market{.zone = subnet.zone,
                    .zone_id = subnet.zone_id.empty() ? symbols_.intern(zone->id) : subnet.zone_id,
                    .capacity_type = capacity_type,
                    .catalog_zone = static_cast<std::size_t>(zone - catalog_.zones.data()),
                    .types = TypeSet(size())};
      market.labels = {
          {label::zone, market.zone}, {label::zone_id, market.zone_id}, {label::capacity_type, capacity_type}};
      for (std::size_t i = 0; i < size(); ++i) {
        const ZoneOffer& offer = type(i).offers[market.catalog_zone];
        const bool boots = class_.is_auto() ? auto_mode::launches(type(i))
                                            : class_.family != AmiFamily::Al2023 || !type(i).name.starts_with("a1.");
        if (offer.offered && boots && sells(type(i), offer)) market.types.insert(i);
      }
      return markets_.emplace_back(std::move(market));
    };
    open(value::on_demand,
         [](const InstanceType& each, const ZoneOffer&) { return each.supports_on_demand && each.on_demand_price; });
    open(value::spot,
         [](const InstanceType& each, const ZoneOffer& offer) { return each.supports_spot && offer.spot_price; });
    for (const CapacityReservation& held : account.reservations) {
      const bool selected =
          contains(class_.reservations, held.id) || picks(class_.reservation_terms, held.id, held.tags);
      if (!settings.reserved_capacity || !selected || held.zone != subnet.zone) continue;
      Market& market = open(value::reserved, [&](const InstanceType& each, const ZoneOffer&) {
        return each.name == held.instance_type.text();
      });
      market.reservation = &held;
      market.labels[label::reservation_id] = held.id;
      market.labels[label::reservation_type] = held.kind;
      market.labels[label::reservation_interruptible] = held.interruptible ? value::yes : value::no;
    }
  }

  /// Whether the market's value for `key` is among the type's requirements. The type need not have a price there.
  static bool describes(const Market& market, Symbol key, const InstanceType& type) {
    if (market.reservation != nullptr) return type.name == market.reservation->instance_type.text();
    if (key != label::capacity_type) return type.offers[market.catalog_zone].offered;
    return market.capacity_type == value::spot ? type.supports_spot : type.supports_on_demand;
  }

  std::optional<LabelColumn> make_column(Symbol key) {
    LabelColumn column{.absent = TypeSet::full(size())};
    std::unordered_map<Symbol, std::size_t> indexes;
    const auto with_value = [&](Symbol value) -> TypeSet& {
      const auto [slot, added] = indexes.try_emplace(value, indexes.size());
      if (added) column.values.emplace_back(value, TypeSet(size()));
      return column.values[slot->second].second;
    };
    const auto add_where = [&](Symbol value, auto test) {
      const TypeSet types = TypeSet::full(size()).where([&](std::size_t i) { return test(type(i)); });
      if (!types.empty()) with_value(value) |= types;
    };
    const auto always = [](const InstanceType&) { return true; };

    if (const TypeLabel* source = find_type_label(key)) {
      // Auto Mode's nodes lack Karpenter's labels, and the other way round.
      if (key_of(*source) != key.text()) return column;
      for (const auto& [text, types] : cache_->column(*source, class_.family))
        column.values.emplace_back(symbols_.intern(text), types);
    } else if (key == label::region) {
      add_where(symbols_.intern(catalog_.region), always);
    } else if (key == label::tenancy) {
      add_where(value::default_name, always);
      add_where(symbols_.intern("dedicated"), always);
    } else if (contains(market_labels, key)) {
      for (const Market& market : markets_) {
        if (market.labels.contains(key))
          add_where(market.labels.get(key), [&](const InstanceType& each) { return describes(market, key, each); });
      }
    } else {
      return std::nullopt;
    }
    for (const auto& [value, types] : column.values) column.absent -= types;
    return column;
  }

  std::shared_ptr<TypeCache> cache_;
  const Catalog& catalog_;
  NodeClass class_;
  Symbols& symbols_;
  std::shared_ptr<TypeSizes> sizes_;  // copied before a change if others hold it
  std::vector<Market> markets_;
  OverlayStore overlays_;
  std::map<Symbol, std::optional<LabelColumn>> columns_;
};

}  // namespace sim::detail
