#pragma once

#include <functional>
#include <stdexcept>

#include <fmt/format.h>

#include "sim/base/money.hpp"

namespace sim::detail {

/// The lower bound to report beside a plan. Only an infeasible plan can cost less than a true bound, and then its cost
/// is reported instead. For a feasible plan, the bound or the plan is wrong, and this throws `std::logic_error`.
inline HourlyPrice checked_bound(HourlyPrice bound, HourlyPrice cost, const std::function<bool()>& plan_is_feasible) {
  if (bound <= cost) return bound;
  if (!plan_is_feasible()) return cost;
  throw std::logic_error(
      fmt::format("the lower bound, ${}/h, is above the cost of a feasible plan, ${}/h", bound.usd(), cost.usd()));
}

}  // namespace sim::detail
