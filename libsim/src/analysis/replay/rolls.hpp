#pragma once

#include <functional>

#include "sim/model/replay.hpp"

namespace sim::detail {

/// One roll for the nodes of a pool that became outdated together, in order of time. Only outdated nodes that `counts`
/// picks are in them.
std::vector<Replay::Roll> rolls_among(const std::vector<Replay::Node>& nodes,
                                      const std::function<bool(const Replay::Node&)>& counts);

}  // namespace sim::detail
