#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/snapshot.hpp"

// The cluster that a review makes from the base when it is given none.

namespace sim::detail::reviewing {

/// Leaves out, with a warning, each zone that `manifests` does not name and that offers under a quarter as many types
/// as another, such as us-east-1e. Few clusters have a subnet there, and to assume one would strand every hard spread.
Catalog without_unlikely_zones(Catalog catalog, const Snapshot& manifests, std::vector<std::string>& warnings);

}  // namespace sim::detail::reviewing
