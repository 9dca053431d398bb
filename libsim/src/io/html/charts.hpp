#pragma once

#include "io/write/envelope.hpp"

namespace sim::detail {

/// What a page needs to draw a replay over time: its series, their range over the seeds, its marks, and for each sample
/// why nodes came or went and why pods waited.
Json chart_data(const Replay& replay);

}  // namespace sim::detail
