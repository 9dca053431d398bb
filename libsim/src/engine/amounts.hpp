#pragma once

#include "sim/model/plan.hpp"
#include "sim/model/resources.hpp"

namespace sim::detail {

inline Amounts to_amounts(const Resources& resources) {
  Amounts amounts;
  resources.for_each([&](Symbol name, std::int64_t amount) { amounts[name.str()] = amount; });
  return amounts;
}

}  // namespace sim::detail
