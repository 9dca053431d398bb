#include <array>
#include <cmath>

#include "io/scenario/readers.hpp"

namespace sim::detail {
namespace {

ParsedFile parse_named_file(ScenarioDraft& draft, const Field& field) {
  const std::filesystem::path path = read_path(field, draft.folder);
  return {display_name(path), read_file(path), draft.in.warnings};
}

HourlyPrice read_spot_price(const Field& field) {
  return {field.required().quantity(9, 10'000 * HourlyPrice::per_dollar)};
}

double read_factor(const Field& field) {
  const double factor = field.number().value_or(1);
  if (factor < 0 || factor > 1e6) field.reject("should be a number from 0 to 1000000");
  return factor;
}

/// One value for each tick, as the changes from `offset` on.
template <class Read>
std::vector<Series::Point> changes_in(const Field& list, Duration tick, Duration offset, Read read) {
  std::vector<Series::Point> changes;
  const std::vector<Field> items = list.items();
  for (std::int64_t i = offset / tick; i < std::ssize(items) && tick * i - offset <= longest_replay; ++i) {
    const double value = read(items[i]);
    if (changes.empty() || changes.back().value != value)
      changes.push_back({std::max(tick * i - offset, Duration{}), value});
  }
  return changes;
}

Series read_availability(ScenarioDraft& draft, const Field& entry, const OfferingPattern& offerings) {
  const ParsedFile trace = parse_named_file(draft, entry["trace"]);
  const Field root = trace.root;
  const Field gap = root["metadata"]["gap_seconds"].required();
  if (gap.number() < 1 || gap.number() > 86'400) gap.reject("should be a number from 1 to 86400");
  const Duration tick(std::llround(*gap.number() * 1000));
  const Duration offset = entry["offset"] ? read_span(entry["offset"]) : Duration{};
  const Field data = root["data"].required();
  const Duration length = tick * std::ssize(data.items());
  if (length == Duration{}) data.reject("is empty; give the number of instances at each tick");
  if (offset >= length)
    entry["offset"].reject(
        fmt::format("is past the end of the trace, which lasts {:.1f}h", static_cast<double>(length.count()) / 3.6e6));
  if (draft.scenario.duration > length - offset)
    draft.in.warnings.add("a spot trace ends before the replay does, so its last value holds", trace.file.name());

  const auto price = [](const Field& item) { return static_cast<double>(read_spot_price(item).nano_usd); };
  if ((offerings.zone + offerings.instance_type).find_first_of("*?[") == std::string::npos) {
    for (const auto& [at, nano_usd] : changes_in(root["prices"], tick, offset, price))
      draft.scenario.spot.prices.push_back({at, offerings.zone, offerings.instance_type, {std::llround(nano_usd)}});
  } else if (root["prices"]) {
    draft.in.warnings.add("a spot trace's prices are used only if `offerings` is one type in one zone",
                          trace.file.name());
  }
  return {changes_in(data, tick, offset, [factor = read_factor(entry["scale"])](const Field& item) {
    return std::round(read_level(item) * factor);
  })};
}

SpotMarket::Pool read_spot_pool(ScenarioDraft& draft, const Field& entry) {
  known_fields(entry, "offerings instances step trace scale offset");
  const bool traced = static_cast<bool>(entry["trace"]);
  if (traced == static_cast<bool>(entry["instances"]))
    entry.absent().reject("should have either `instances` or `trace`");
  for (const Field& other : traced ? std::vector{entry["step"]} : std::vector{entry["scale"], entry["offset"]}) {
    if (other) other.reject(fmt::format("has no meaning with `{}`; drop it", traced ? "trace" : "instances"));
  }
  const OfferingPattern offerings = read_offerings(entry["offerings"]);
  return {offerings, traced ? read_availability(draft, entry, offerings) : read_inline_series(entry, "instances"),
          entry.place()};
}

/// The times of these rows count from 1970.
void read_price_rows(ScenarioDraft& draft, const Field& item, std::vector<SpotMarket::Price>& prices) {
  const JsonFile file = read_json_file(read_path(item, draft.folder), draft.in.warnings);
  const std::size_t before = prices.size();
  Document document;
  for (const JsonObject& page : file.objects()) {
    const Field rows = document.parse(file, page.text)["SpotPriceHistory"];
    if (!rows) rows.reject("is missing; write the file with `aws ec2 describe-spot-price-history --output json`");
    for (const Field& row : rows.items()) {
      if (!row["ProductDescription"].text("Linux/UNIX").starts_with("Linux/UNIX")) continue;
      prices.push_back({row["Timestamp"].required().time()->time_since_epoch(),
                        row["AvailabilityZone"].required().str(), row["InstanceType"].required().str(),
                        read_spot_price(row["SpotPrice"])});
    }
  }
  if (prices.size() == before) item.reject("has no Linux/UNIX price; write it again");
}

void read_price_history(ScenarioDraft& draft, const Field& list) {
  std::vector<SpotMarket::Price> prices;
  for (const Field& item : one_or_many(list)) read_price_rows(draft, item, prices);
  if (prices.empty()) return;
  const auto [first, last] = std::ranges::minmax(prices, {}, &SpotMarket::Price::at);
  const Duration clock = draft.scenario.snapshot.now.time_since_epoch();
  const bool covers = draft.has_clock && first.at <= clock && clock <= last.at;
  if (draft.has_clock && !covers)
    draft.in.warnings.add(list.place() +
                          ": the clock is outside the history, so its earliest row is taken as the start");
  for (SpotMarket::Price& price : prices) price.at -= covers ? clock : first.at;
  append(draft.scenario.spot.prices, prices);
}

void read_interruptions(ScenarioDraft& draft, const Field& field) {
  constexpr std::array middles{0.025, 0.075, 0.125, 0.175, 0.25};  // of the Advisor's ranges, from <5% to >20%
  const Field settings = field.is_object() ? field : field.absent();
  known_fields(settings, "monthly file scale");
  if (settings && static_cast<bool>(settings["monthly"]) == static_cast<bool>(settings["file"]))
    field.absent().reject("should have either `monthly` or `file`");
  const double scale = read_factor(settings["scale"]);
  auto& rates = draft.scenario.spot.interruptions;
  if (const Field monthly = settings["monthly"]) {
    if (monthly.number() < 0 || monthly.number() > 1)
      monthly.reject("should be a share from 0 to 1; for more frequent interruptions, add a `scale`");
    return rates.push_back({.monthly = *monthly.number(), .scale = scale});
  }

  const ParsedFile advisor = parse_named_file(draft, settings ? settings["file"] : field);
  const Field regions = advisor.root["spot_advisor"];
  for (const auto& [region, systems] : regions.members()) {
    for (const auto& [type, advice] : systems["Linux"].members()) {
      const double monthly = middles[advice["r"].required().int32(0, 0, 4)];
      rates.push_back({std::string(region), std::string(type), monthly, scale});
    }
  }
  if (rates.empty()) regions.absent().reject("has no rates for Linux; give the Spot Instance Advisor's data file");
}

}  // namespace

void read_spot_market(ScenarioDraft& draft, const Field& spot) {
  known_fields(spot, "pools prices interruptions");
  SpotMarket& market = draft.scenario.spot;
  for (const Field& entry : spot["pools"].items()) market.pools.push_back(read_spot_pool(draft, entry));
  read_price_history(draft, spot["prices"]);
  std::ranges::stable_sort(market.prices, {}, &SpotMarket::Price::at);
  if (const Field interruptions = spot["interruptions"]) read_interruptions(draft, interruptions);
}

}  // namespace sim::detail
