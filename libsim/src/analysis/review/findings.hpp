#pragma once

#include "analysis/review/trial.hpp"

namespace sim::detail::reviewing {

struct Judgement {
  std::vector<ReviewFinding> findings;
  std::int64_t blocked_nodes = 0;
  std::int64_t pending_pods = 0;
};

/// What is worse after the change than before it, in one trial.
Judgement judge(const Change& change, const ReviewTrial& trial, const std::vector<Review::Exposure>& exposures);

}  // namespace sim::detail::reviewing
