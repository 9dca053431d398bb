#pragma once

#include <cstdint>

#include "packing/search/greedy.hpp"

namespace sim::detail::solver {

/// Improves a fleet until the meter is spent or its lower bound is met.
void search_locally(const Model& model, const ItemValues& values, Fleet& fleet, std::uint64_t seed, Meter& meter);

}  // namespace sim::detail::solver
