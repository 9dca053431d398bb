#pragma once

#include "sim/engine/engine.hpp"

namespace sim::detail {

/// Gives the name of a pod and of its workload.
class PodNames {
 public:
  explicit PodNames(const Engine& engine) : engine_(engine), workloads_(engine.cluster().shapes().size()) {}
  PodRef operator()(PodId id);

 private:
  const Engine& engine_;
  IdVector<ShapeId, std::string> workloads_;
};

/// Without its pods.
NewNode describe_launch(const Engine& engine, const Launch& launch);

/// The nodes that a finished run launched, and the pods that it placed or evicted. This reads none of the engine's
/// caches, so another thread may fill them meanwhile.
Plan report_moves(const Engine& engine);

/// Adds the pods that stay Pending, with their root causes, and the warnings.
void report_troubles(Engine& engine, Plan& plan);

}  // namespace sim::detail
