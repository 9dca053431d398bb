#pragma once

#include <limits>

#include "sim/base/stopwatch.hpp"
#include "sim/packing/packer.hpp"

namespace sim::detail::solver {

/// What is left of a budget. Algorithms charge it in steps, each worth a few instructions.
class Meter {
 public:
  static constexpr double steps_per_effort = 5e5;
  static constexpr double steps_per_second = 1000 * steps_per_effort;

  explicit Meter(const packing::Budget& budget) : deadline_(budget.seconds.value_or(endless)), interrupt_(budget.stop) {
    if (budget.effort || !budget.seconds)
      steps_ = static_cast<double>(budget.effort.value_or(packing::Budget::default_effort)) * steps_per_effort;
  }

  /// A share of what is left. Charges to the share also go to this meter, which must outlive it.
  [[nodiscard]] Meter part(double share) {
    Meter part = fork(share);
    part.steps_ = steps_ * share;
    part.parent_ = this;
    return part;
  }

  /// A meter with its own `steps`, for work that the effort should not limit, and with a share of the time.
  [[nodiscard]] Meter allowance(double steps, double share_of_time = 1) const {
    Meter allowed = fork(share_of_time);
    allowed.steps_ = steps;
    return allowed;
  }

  /// A copy for another thread, with all the steps and a share of the time. It is spent once `stop` is set.
  [[nodiscard]] Meter fork(double share_of_time, const std::atomic<bool>* stop = nullptr) const {
    Meter copy = *this;
    copy.parent_ = nullptr;
    if (stop != nullptr) copy.stop_ = stop;
    if (timed()) copy.deadline_ -= std::max(deadline_ - clock_.seconds(), 0.0) * (1 - share_of_time);
    return copy;
  }

  /// Reserves time for steps that come after the search.
  void set_aside(double steps) { deadline_ -= steps / steps_per_second; }

  template <class Number>
  void charge(Number steps) {
    for (Meter* meter = this; meter != nullptr; meter = meter->parent_) meter->steps_ -= static_cast<double>(steps);
  }

  [[nodiscard]] bool timed() const { return deadline_ != endless; }
  [[nodiscard]] bool counted() const { return steps_ != endless; }
  /// Whether time is up or the run was interrupted. Work that is needed to have any answer checks only this.
  [[nodiscard]] bool late() const { return is_interrupted() || (timed() && clock_.seconds() >= deadline_); }
  [[nodiscard]] bool spent() const { return steps_ <= 0 || late() || (stop_ != nullptr && stop_->load()); }
  /// The remaining steps, with any time limit converted to steps.
  [[nodiscard]] double left() const {
    if (is_interrupted()) return 0;
    return std::max(timed() ? std::min(steps_, (deadline_ - clock_.seconds()) * steps_per_second) : steps_, 0.0);
  }

 private:
  static constexpr double endless = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_interrupted() const { return interrupt_ != nullptr && interrupt_->load(); }

  Stopwatch clock_;
  double deadline_;
  const std::atomic<bool>* interrupt_;
  double steps_ = endless;
  Meter* parent_ = nullptr;
  const std::atomic<bool>* stop_ = nullptr;
};

}  // namespace sim::detail::solver
