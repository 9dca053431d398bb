#include "io/catalog/csv.hpp"

#include <algorithm>

#include <boost/tokenizer.hpp>

#include "sim/base/algorithm.hpp"
#include "sim/base/error.hpp"
#include "sim/base/quantity.hpp"
#include "sim/base/text.hpp"

namespace sim::detail {
namespace {

std::vector<std::string> cells_of(std::string_view line, char separator) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> cells;
  for (const std::string& cell :
       boost::tokenizer<Separator, std::string_view::const_iterator>(line, Separator("", {separator}, "\""))) {
    cells.emplace_back(trim(cell, " \t\r\xC2\xA0"));
  }
  return cells;
}

/// `Instance Type` and `instance_type` name the same column.
std::string column_key(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c < 'a' || c > 'z'; });
  return key;
}

struct Header {
  char separator = ',';
  std::vector<std::size_t> places;
  std::size_t width = 0;
};

std::optional<Header> as_header(std::string_view line, const std::vector<std::string>& columns) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const auto keys = map_to_vector(cells_of(line, separator), column_key);
    const auto places = map_to_vector(columns, [&](const std::string& name) {
      return static_cast<std::size_t>(std::ranges::find(keys, column_key(name)) - keys.begin());
    });
    if (!contains(places, keys.size())) return Header{separator, places, keys.size()};
  }
  return std::nullopt;
}

}  // namespace

std::vector<CsvRow> read_csv(std::string_view text, const std::string& file, const std::vector<std::string>& columns) {
  if (text.find('\0') != std::string_view::npos)
    throw InputError(fmt::format("{}: it is not UTF-8 text; save it as CSV UTF-8", file));
  std::optional<Header> header;
  std::vector<CsvRow> rows;
  std::size_t number = 0;
  for (const std::string_view line : split(text, text.find('\n') != std::string_view::npos ? "\n" : "\r")) {
    ++number;
    if (!header) {
      header = as_header(line, columns);
      continue;
    }
    std::vector<std::string> cells = cells_of(line, header->separator);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty() || cells.front().starts_with('#')) continue;
    if (cells.size() > header->width) {
      throw InputError(fmt::format(
          "{}: line {}: it has more cells than the header; write numbers with a decimal point, or quote them", file,
          number));
    }
    cells.resize(header->width);
    rows.push_back({number, map_to_vector(header->places, [&](std::size_t place) { return cells[place]; })});
  }
  if (!header)
    throw InputError(fmt::format("{}: no line names the columns; begin it with {}", file, fmt::join(columns, ",")));
  return rows;
}

std::map<std::string, HourlyPrice> read_price_list(std::string_view text, const std::string& file) {
  constexpr std::int64_t highest = 10'000 * HourlyPrice::per_dollar;
  std::map<std::string, HourlyPrice> prices;
  for (const auto& [line, cells] : read_csv(text, file, {"instance_type", "usd_per_hour"})) {
    if (cells[1].empty()) continue;
    std::string digits(trim(cells[1], "$ \xC2\xA0"));
    std::ranges::replace(digits, ',', '.');  // no instance costs thousands an hour, so a comma is a decimal comma
    const auto price =
        digits.find_first_not_of("0123456789.eE+-") == std::string::npos ? parse_quantity(digits, 9) : std::nullopt;
    if (!price || *price > highest) {
      throw InputError(
          fmt::format("{}: line {}: usd_per_hour: \"{}\" is not a price in US dollars an hour; write it like 0.096",
                      file, line, cells[1]));
    }
    const auto [entry, added] = prices.try_emplace(lower_case(cells[0]), HourlyPrice{*price});
    if (!added && entry->second.nano_usd != *price) {
      throw InputError(
          fmt::format("{}: line {}: {} has a second, different price; keep the one for Linux in this region", file,
                      line, cells[0]));
    }
  }
  return prices;
}

}  // namespace sim::detail
