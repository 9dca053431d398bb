#pragma once

#include <string_view>
#include <vector>

// What is looked for in the text of an Event or a condition.
namespace sim::detail {

std::vector<std::string_view> words_of_signs();

/// EC2 goes on with the zone and a closing bracket.
inline constexpr std::string_view zone_in_an_error = "Availability Zone you requested (";

}  // namespace sim::detail
