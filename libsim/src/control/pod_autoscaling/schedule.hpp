#pragma once

#include <absl/time/time.h>

#include "sim/base/cron.hpp"

namespace sim::detail::scaling {

/// A cron schedule in a time zone.
class Schedule {
 public:
  /// `text` may name its own zone after `CRON_TZ=` or `TZ=`. If either is invalid, the `InputError` names `owner`.
  Schedule(std::string_view text, std::string time_zone, std::string_view owner);

  /// The first time later than `after` at which it fires. A local time that is skipped in spring does not fire, and one
  /// that is repeated in autumn fires twice.
  [[nodiscard]] std::optional<Time> next(Time after) const;

 private:
  Cron cron_;
  absl::TimeZone zone_;
};

}  // namespace sim::detail::scaling
