#pragma once

#include <string_view>
#include <vector>

// The phrases that mark a failed launch in an Event or a condition, which anonymizing must keep.
namespace sim::detail {

std::vector<std::string_view> launch_error_phrases();

/// In EC2's error, the zone and a closing bracket follow this phrase.
inline constexpr std::string_view zone_in_an_error = "Availability Zone you requested (";

}  // namespace sim::detail
