#pragma once

#include <cstdint>

// The versions of the files that users keep. Every release reads every earlier one, as tests/recorded/formats shows.
namespace sim::detail {

class Field;

inline constexpr std::int32_t recording_format = 1;
inline constexpr std::int32_t saved_result_format = 1;

/// Refuses a file from a later release. One without a version is of the first.
void check_format_version(const Field& version, std::int32_t newest);

}  // namespace sim::detail
