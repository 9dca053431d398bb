#pragma once

#include "analysis/explain/groups.hpp"

namespace sim::detail {

/// A group in words, with what bears it out and what only seems to. Without its fixes.
SharedCause write_up(Run& run, const Group& group);

}  // namespace sim::detail
