#pragma once

#include "analysis/review/blame.hpp"

namespace sim::detail::reviewing {

/// The pods that get a node, but whose EBS volume its driver would not make or attach. No scheduler looks at that.
std::vector<ReviewFinding> judge_drivers(const ReviewTrial& trial, const Blame& blame);

}  // namespace sim::detail::reviewing
