#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/model/catalog.hpp"

#include "io/json_file.hpp"

namespace sim::detail {

/// The output of `aws ec2 describe-instance-types`, sorted by name, without the types that cannot run Kubernetes.
std::vector<InstanceType> read_instance_types(const JsonFile& file, const std::vector<JsonObject>& pages);

/// Null if there is none of that name.
InstanceType* find_type(std::vector<InstanceType>& types, std::string_view name);

void set_on_demand_prices(std::vector<InstanceType>& types, const std::map<std::string, HourlyPrice>& prices);

// The prices that stand in where the user has none.

/// Sets list prices of us-east-1, and returns the words for `Catalog::price_source`.
std::string use_list_prices(Catalog& catalog);

/// Sets spot prices at a flat share of the on-demand ones, and returns the words for `Catalog::price_source`.
std::string estimate_spot_prices(Catalog& catalog);

}  // namespace sim::detail
