#pragma once

#include "sim/model/scheduling.hpp"

namespace sim::detail {

/// The name that a KubeSchedulerConfiguration has for each of a profile's weights.
struct ScoringPlugin {
  std::string_view name;
  std::int32_t SchedulerProfile::Weights::*weight;
};

inline constexpr std::array scoring_plugins{
    ScoringPlugin{"TaintToleration", &SchedulerProfile::Weights::taints},
    ScoringPlugin{"NodeAffinity", &SchedulerProfile::Weights::node_affinity},
    ScoringPlugin{"PodTopologySpread", &SchedulerProfile::Weights::spread},
    ScoringPlugin{"InterPodAffinity", &SchedulerProfile::Weights::pod_affinity},
    ScoringPlugin{"NodeResourcesFit", &SchedulerProfile::Weights::resources},
    ScoringPlugin{"NodeResourcesBalancedAllocation", &SchedulerProfile::Weights::balance},
    ScoringPlugin{"ImageLocality", &SchedulerProfile::Weights::images}};

}  // namespace sim::detail
