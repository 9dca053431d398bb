#pragma once

#include "sim/model/catalog.hpp"

// The prices that stand in where the user has none.

namespace sim::detail {

/// Sets list prices of us-east-1, and returns the words for `Catalog::price_source`.
std::string use_list_prices(Catalog& catalog);

/// Sets spot prices at a flat share of the on-demand ones, and returns the words for `Catalog::price_source`.
std::string estimate_spot_prices(Catalog& catalog);

}  // namespace sim::detail
