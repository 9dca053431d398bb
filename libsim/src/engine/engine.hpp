#pragma once

#include "engine/run_view.hpp"
#include "engine/runners/cluster_autoscaler_runner.hpp"
#include "engine/runners/karpenter_runner.hpp"

namespace sim::detail {

/// All that the two clocks share: the world, and the autoscalers with what they remember.
struct Engine {
  Engine(Snapshot snapshot, const Catalog& catalog, const Options& options, const WorldSetup& setup)
      : world(std::move(snapshot), catalog, options, setup) {}

  World world;
  KarpenterRunner karpenter{world};
  ClusterAutoscalerRunner cluster_autoscaler{world};
  RunLog log;  ///< Only the rounds write it. A replay has a `Recorder`.
  RunView view{*this};
};

}  // namespace sim::detail
