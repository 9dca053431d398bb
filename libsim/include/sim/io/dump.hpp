#pragma once

#include <string>

#include "sim/model/snapshot.hpp"

namespace sim {

/// A Kubernetes List, one item a line, that `read_snapshot` reads back. It holds only what the model does, so no
/// environment, arguments or other annotations. Workloads that are `absent` are left out, and times are cut to the
/// second. The same snapshot gives the same bytes.
[[nodiscard]] std::string to_json(const Snapshot& snapshot);

}  // namespace sim
