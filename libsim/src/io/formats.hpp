#pragma once

#include "io/field.hpp"

// The versions of the files that users keep. Every release reads every earlier one, as tests/recorded/formats shows.
namespace sim::detail {

inline constexpr std::int32_t recording_format = 1;
inline constexpr std::int32_t saved_result_format = 1;

/// Refuses a file from a later release. One without a version is of the first.
inline void check_format_version(const Field& version, std::int32_t newest) {
  if (version.int32(1, 1) > newest)
    version.reject(fmt::format("is newer than {}, which this release reads; upgrade provsim", newest));
}

}  // namespace sim::detail
