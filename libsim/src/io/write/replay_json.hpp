#pragma once

#include <vector>

#include "io/write/envelope.hpp"

// What a replay's JSON shares with a comparison of replays.

namespace sim::detail {

/// A whole number has no `.0`.
Json plain_number(double value);

Json seconds_json(Duration duration);
Json summary_json(const std::vector<Replay::Figure>& summary);
Json checks_json(const std::vector<Replay::Check>& checks);

}  // namespace sim::detail
