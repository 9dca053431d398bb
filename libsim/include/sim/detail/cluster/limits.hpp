#pragma once

#include <cstdint>

#include <fmt/format.h>

#include "sim/base/error.hpp"

// The largest cluster that a run takes on. Kubernetes itself supports 150,000 pods and 5,000 nodes.

namespace sim::detail {

inline constexpr std::int64_t max_pods = 1'000'000;
inline constexpr std::int64_t max_nodes = 1'000'000;
inline constexpr std::int64_t max_nodes_in_replay = 50'000;

inline void check_pod_limit(std::int64_t pods) {
  if (pods <= max_pods) return;
  throw InputError(fmt::format(
      "the workloads come to {} pods or more, with those of DaemonSets, and the limit is {}; lower their replicas",
      pods, max_pods));
}

inline void check_node_limit(std::int64_t nodes, std::int64_t limit) {
  if (nodes <= limit) return;
  throw InputError(
      fmt::format("the cluster comes to {} nodes or more, and the limit is {}; lower the node groups' "
                  "sizes, or see whether `provsim predict` reports a loop",
                  nodes, limit));
}

}  // namespace sim::detail
