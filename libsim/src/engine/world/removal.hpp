#pragma once

#include <cstdint>

#include "sim/base/enum_name.hpp"

namespace sim::detail {

/// Why a pod or a node goes. The reasons up to `Deleted` are those for which a node can go.
enum class Removal : std::uint8_t {
  Empty,
  Underutilized,
  Drifted,
  Expired,
  Interrupted,
  ZoneLost,
  NeverJoined,
  Unhealthy,
  Updated,
  Deleted,
  Preempted,
  Tainted,
  ScaledDown,
  Replaced,
  Completed,
  DeadlineExceeded,
  JobFailed
};

constexpr std::string_view to_string(Removal reason) { return enum_name(reason); }

/// Whether an autoscaler chose to remove the node, after it had found room for the node's pods.
constexpr bool is_voluntary(Removal reason) { return reason <= Removal::Drifted; }

}  // namespace sim::detail
