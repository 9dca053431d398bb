#include "sim/io/read.hpp"

#include "io/catalog/readers.hpp"
#include "io/csv.hpp"
#include "io/embedded.hpp"
#include "io/field.hpp"
#include "io/files.hpp"

namespace sim {
namespace detail {

namespace {

JsonFile embedded_file(const char* name, std::string_view text) {
  std::string padded;
  padded.reserve(text.size() + parser_padding);
  padded = text;
  Warnings none;
  return {name, std::move(padded), none};
}

}  // namespace

std::string use_list_prices(Catalog& catalog) {
  set_on_demand_prices(catalog.types, read_price_list(embedded::on_demand_prices, "on-demand-prices.csv"));
  catalog.on_demand_estimated = catalog.region != "us-east-1";
  return fmt::format("on-demand {}us-east-1 list prices of 2026-07-06",
                     catalog.on_demand_estimated ? "estimated from " : "at ");
}

std::string estimate_spot_prices(Catalog& catalog) {
  constexpr std::int64_t percent = 40;
  for (InstanceType& type : catalog.types) {
    if (!type.on_demand_price) continue;
    for (ZoneOffer& offer : type.offers) offer.spot_price = HourlyPrice{type.on_demand_price->nano_usd * percent / 100};
  }
  catalog.spot_estimated = true;
  return fmt::format("spot estimated at {}% of on-demand", percent);
}

}  // namespace detail

using namespace detail;

std::vector<std::string> embedded_regions() {
  const JsonFile file = embedded_file("offerings.json", embedded::offerings);
  Document document;
  return map_to_vector(document.parse(file, file.text())["Regions"].members(),
                       [](const auto& member) { return std::string(member.first); });
}

Catalog embedded_catalog(std::string_view region) {
  const JsonFile offerings = embedded_file("offerings.json", embedded::offerings);
  Document document;
  const Field zones = document.parse(offerings, offerings.text())["Regions"][region];
  if (!zones) {
    refuse("the embedded catalog has no region {}; pass --catalog with your own, or --region with one of {}", region,
           fmt::join(embedded_regions(), ", "));
  }
  Catalog catalog{.region = std::string(region), .generic_zone_names = true};
  // A page of its own for each type keeps the parser's buffers small, which is most of what start-up would cost.
  const JsonFile types = embedded_file("instance-types.jsonl", embedded::instance_types);
  catalog.types = read_instance_types(
      types, map_to_vector(split(trim(types.text()), "\n"), [](std::string_view line) { return JsonObject{line}; }));
  for (const Field& zone : zones.items()) {
    catalog.zones.push_back({zone["Name"].str(), zone["Id"].str()});
    const std::string_view offered = zone["Offered"].text();  // a digit for each type, in the order of their names
    for (std::size_t i = 0; i < catalog.types.size(); ++i)
      catalog.types[i].offers.push_back({.offered = offered.at(i) == '1'});
  }
  std::erase_if(catalog.types,
                [](const InstanceType& type) { return std::ranges::none_of(type.offers, &ZoneOffer::offered); });
  const std::string on_demand = use_list_prices(catalog);
  catalog.price_source =
      fmt::format("embedded catalog of {}: {}; {}", region, on_demand, estimate_spot_prices(catalog));
  return catalog;
}

}  // namespace sim
