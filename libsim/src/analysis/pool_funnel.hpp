#pragma once

#include <cstdint>

#include "sim/engine/engine.hpp"

namespace sim::detail {

/// The tests that a pool must pass to launch a node for a pod, from the most basic on.
enum class Stage : std::uint8_t {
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

struct Finding {
  Stage stage = Stage::Labels;  ///< The first that failed.
  Cause cause;
};

/// Why Karpenter's latest decision launched no node for a demand, judged by the pod's hard rules. The pool that gets
/// furthest has the say, since its obstacle is the last one in the way.
Finding find_obstacle(Engine& engine, const karpenter::Demand& demand);

}  // namespace sim::detail
