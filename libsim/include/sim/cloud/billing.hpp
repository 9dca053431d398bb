#pragma once

#include <optional>

#include "sim/cloud/type_table.hpp"

// What a running node is, and what it costs, by its labels.

namespace sim::detail {

/// Karpenter and managed node groups each have a label for it.
inline Symbol capacity_type_of(const Labels& labels) {
  if (const Symbol* given = labels.find(label::capacity_type)) return *given;
  return labels.get(label::eks_capacity_type).text() == "SPOT" ? value::spot : value::on_demand;
}

/// `table` is that of the node's pool, if it has one, and knows which of the catalog's zones the node is in.
inline std::optional<HourlyPrice> price_of(const Labels& labels, const Catalog& catalog, const TypeTable* table) {
  const InstanceType* type = find_type(catalog, labels.get(label::instance_type).text());
  if (type == nullptr) return std::nullopt;
  if (capacity_type_of(labels) == value::reserved) return HourlyPrice{};
  if (capacity_type_of(labels) != value::spot) return type->on_demand_price;
  const Symbol zone = labels.get(label::zone);
  if (const Market* market =
          table != nullptr ? find_if(table->markets(), [&](const Market& each) { return each.zone == zone; }) : nullptr)
    return type->offers[market->catalog_zone].spot_price;
  const Zone* listed = find_named(catalog.zones, zone.text());
  return listed != nullptr ? type->offers[static_cast<std::size_t>(listed - catalog.zones.data())].spot_price
                           : std::nullopt;
}

}  // namespace sim::detail
