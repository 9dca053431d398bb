#pragma once

#include "analysis/explain/run.hpp"

namespace sim::detail {

/// For a pod that the run placed, as things stood at its turn. For one that was running, as if it came now.
PodStory tell_of_pod(Run& run, PodId pod);

NodeStory tell_of_node(Run& run, NodeId node);

}  // namespace sim::detail
