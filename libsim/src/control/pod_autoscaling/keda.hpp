#pragma once

#include "sim/model/scaler.hpp"

namespace sim::detail::scaling {

/// The part of a ScaledObject that KEDA runs itself: scaling to and from zero, or the idle count.
class Activator {
 public:
  Activator(const Scaler::Keda& settings, std::int64_t min, Duration created)
      : settings_(settings), min_(min), cools_at_(created + settings.initial_cooldown) {}

  /// The replicas that KEDA sets at one poll.
  std::int64_t poll(Duration now, bool active, std::int64_t replicas) {
    if (settings_.paused_replicas || settings_.paused) return settings_.paused_replicas.value_or(replicas);
    // Polls are skipped while nothing changes, so a trigger that was active is taken to be so until the previous poll.
    if (std::exchange(active_, active)) cools_at_ = std::max(cools_at_, now - settings_.polling + settings_.cooldown);
    const std::optional<std::int64_t> idle = settings_.idle_replicas;
    if (active) return replicas == 0 || (idle && replicas < min_) ? std::max<std::int64_t>(min_, 1) : replicas;
    if (!idle && min_ > 0) return std::max(replicas, min_);
    return now > cools_at_ || cools_at_ == Duration{} ? std::min(replicas, idle.value_or(0)) : replicas;
  }

  /// When the cooldown ends; nullopt if none is running.
  [[nodiscard]] std::optional<Duration> cools_at(Duration now) const {
    return !active_ && cools_at_ >= now ? std::optional(cools_at_) : std::nullopt;
  }

 private:
  Scaler::Keda settings_;
  std::int64_t min_;
  Duration cools_at_;
  bool active_ = false;
};

}  // namespace sim::detail::scaling
