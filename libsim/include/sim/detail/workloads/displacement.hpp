#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

#include "sim/model/snapshot.hpp"

namespace sim::detail::workloads {

inline void unbind(Pod& pod) {
  pod.node = {};
  pod.started.reset();
  pod.ready = pod.unschedulable = false;
}

/// Takes some pods off their nodes. Those that a controller replaces stay, unbound and under the same name. The others
/// are removed, and returned.
template <class Test>
std::vector<Pod> displace(std::vector<Pod>& pods, Test is_displaced) {
  const auto vanishes = [&](const Pod& pod) {
    constexpr std::array tied_to_node{WorkloadKind::None, WorkloadKind::DaemonSet, WorkloadKind::Node};
    return (!pod.active() || contains(tied_to_node, pod.owner.kind)) && is_displaced(pod);
  };
  std::vector<Pod> gone;
  std::ranges::copy_if(pods, std::back_inserter(gone), vanishes);
  std::erase_if(pods, vanishes);
  for (Pod& pod : pods) {
    if (is_displaced(pod)) unbind(pod);
  }
  return gone;
}

/// For one that `displace` removed: whether work is lost with it.
inline bool is_lost(const Pod& pod) { return pod.active() && pod.owner.kind == WorkloadKind::None; }

}  // namespace sim::detail::workloads
