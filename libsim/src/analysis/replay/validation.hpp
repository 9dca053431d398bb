#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/scenario.hpp"

namespace sim::detail {

/// Throws `InputError` for the first name in a scenario that stands for nothing. `snapshot` has all that the scenario
/// will bring.
void validate(const Scenario& scenario, const Snapshot& snapshot, const Catalog& catalog);

}  // namespace sim::detail
