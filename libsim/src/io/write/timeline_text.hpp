#pragma once

#include <string>

#include "sim/model/replay.hpp"

namespace sim::detail {

/// A line for the like events of each second. Unless it is to be `whole`, repeats are collapsed and the lesser steps
/// give way, until it fits a screen.
std::string timeline_text(const Replay& result, bool whole);

}  // namespace sim::detail
