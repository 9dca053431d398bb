#pragma once

#include "engine/run_view.hpp"

namespace sim::detail {
namespace karpenter {
struct PodData;
class TopologyGroup;
}  // namespace karpenter

/// The tests that a NodePool must pass to launch a node for a pod, in order.
enum class PoolStage : std::uint8_t {
  Labels,
  Taints,
  InService,
  VolumeZone,
  Size,
  Capacity,
  Ceilings,
  Limits,
  Topology,
  Passed
};

struct PoolFinding {
  PoolStage stage = PoolStage::Labels;  ///< The first test that failed.
  Cause cause;
  const NodePool* pool = nullptr;
  const karpenter::TopologyGroup* group = nullptr;  ///< The spread or affinity that cannot be met.
  std::optional<Requirement> domains;               ///< Where `group` sends the pod, if anywhere.
  FaultId fault;                                    ///< The fault that `cause` comes from, if any.
};

/// Why Karpenter's latest decision launched no node for a pod, judged by the pod's hard rules: a finding for each pool,
/// and at least one. The pool that gets furthest comes first, since its obstacle is the last one in the way.
std::vector<PoolFinding> find_pool_obstacles(const RunView& view, const karpenter::PodData& pod_data);

}  // namespace sim::detail
