#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/base/time.hpp"

namespace sim::detail::timed {

/// The token bucket by which a Kubernetes client limits its own requests: `burst` at once, and then one for each
/// `interval`.
class RateLimiter {
 public:
  RateLimiter(Duration interval, std::int64_t burst) : interval_(interval), burst_(burst) {}

  /// When the next request may be sent.
  [[nodiscard]] Duration free_at(Duration now) const { return std::max(now, full_at_ - (burst_ - 1) * interval_); }

  /// Takes the next token, and returns the time at which its request is sent.
  Duration take(Duration now) {
    const Duration sent = free_at(now);
    full_at_ = std::max(full_at_, now) + interval_;
    return sent;
  }

 private:
  Duration interval_;
  std::int64_t burst_;
  Duration full_at_{};  // when the bucket has all its tokens again
};

}  // namespace sim::detail::timed
