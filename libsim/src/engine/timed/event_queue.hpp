#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/base/time.hpp"

namespace sim::detail::timed {

/// The clock, and what is to happen. It jumps from one event to the next.
class EventQueue {
 public:
  /// Within one moment all changes come first, so that a controller's turn sees their outcome.
  enum class Lane : std::uint8_t { Change, Turn };
  using Task = std::function<void()>;

  [[nodiscard]] Duration now() const { return now_; }

  void at(Duration time, Task task, Lane lane = Lane::Change) {
    heap_.push_back({std::max(time, now_), lane, serial_++, std::move(task)});
    std::ranges::push_heap(heap_, is_later);
  }
  void after(Duration delay, Task task) { at(now_ + delay, std::move(task)); }

  [[nodiscard]] Duration next() const { return heap_.empty() ? Duration::max() : heap_.front().time; }
  void advance(Duration time) { now_ = time; }

  /// Runs the first task, if it is due and in that lane.
  bool run(Lane lane) {
    if (next() > now_ || heap_.front().lane != lane) return false;
    std::ranges::pop_heap(heap_, is_later);
    const Task task = std::move(heap_.back().task);
    heap_.pop_back();
    task();
    return true;
  }

 private:
  struct Entry {
    Duration time;
    Lane lane;
    std::uint64_t serial;
    Task task;
  };

  static constexpr auto is_later = [](const Entry& a, const Entry& b) {
    return std::tie(a.time, a.lane, a.serial) > std::tie(b.time, b.lane, b.serial);
  };

  Duration now_{};
  std::uint64_t serial_ = 0;
  std::vector<Entry> heap_;
};

/// A controller's next turn. Of the times that it is set for, the earliest counts. It cannot be moved.
class Timer {
 public:
  Timer(EventQueue& events, EventQueue::Task task) : events_(events), task_(std::move(task)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() = default;

  [[nodiscard]] bool is_set() const { return due_.has_value(); }

  void set(Duration time) {
    time = std::max(time, events_.now());
    if (due_ && *due_ <= time) return;
    due_ = time;
    const auto check = [this, time] {
      if (due_ != time) return;
      due_.reset();
      task_();
    };
    events_.at(time, check, EventQueue::Lane::Turn);
  }

 private:
  EventQueue& events_;
  EventQueue::Task task_;
  std::optional<Duration> due_;
};

/// The first of the ticks at `origin` and every `period` after it that is not before `time`.
inline Duration tick_from(Duration time, Duration period, Duration origin = {}) {
  return time <= origin ? origin : origin + (time - origin + period - Duration(1)) / period * period;
}

}  // namespace sim::detail::timed
