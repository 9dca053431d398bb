#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/money.hpp"

namespace sim::detail {

struct CsvRow {
  std::size_t line = 0;
  std::vector<std::string> cells;  ///< One for each column that was asked for.
};

/// The named columns of a table as a spreadsheet saves it: with commas, semicolons or tabs, and perhaps with title
/// lines above the header, empty rows, and further columns.
std::vector<CsvRow> read_csv(std::string_view text, const std::string& file, const std::vector<std::string>& columns);

/// A table of `instance_type` and `usd_per_hour`. A type whose price is left blank has none.
std::map<std::string, HourlyPrice> read_price_list(std::string_view text, const std::string& file);

}  // namespace sim::detail
