#pragma once

#include "sim/analysis/tune.hpp"

namespace sim {

/// Gives each batch of a search's runs to a shell command, in the form that docs/tuning.md describes. The runner throws
/// `InputError` if the command fails.
ReplayRunner command_runner(std::string command);

}  // namespace sim
