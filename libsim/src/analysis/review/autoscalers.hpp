#pragma once

#include "analysis/review/blame.hpp"

namespace sim::detail::reviewing {

/// Whether the autoscalers could still do their work, with each of their pools and groups.
std::vector<ReviewFinding> judge_autoscalers(const ReviewTrial& trial, const Blame& blame);

}  // namespace sim::detail::reviewing
