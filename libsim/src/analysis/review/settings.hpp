#pragma once

#include "analysis/review/blame.hpp"

namespace sim::detail::reviewing {

/// The risks that show in the changed objects themselves, and that no replay of a settled cluster would meet.
std::vector<ReviewFinding> judge_settings(const Change& change, const Blame& blame);

}  // namespace sim::detail::reviewing
