#pragma once

#include <array>
#include <span>
#include <string_view>

#include "sim/model/snapshot.hpp"

// The names that manifests have for the values of each enum, in the enum's order, for readers and writers alike.

namespace sim::detail {

template <std::size_t Size>
using Names = std::array<std::string_view, Size>;

inline constexpr Names<4> taint_effect_names{"", "NoSchedule", "PreferNoSchedule", "NoExecute"};
inline constexpr Names<3> protocol_names{"TCP", "UDP", "SCTP"};
inline constexpr Names<3> concurrency_policy_names{"Allow", "Forbid", "Replace"};
inline constexpr Names<3> select_policy_names{"Max", "Min", "Disabled"};
inline constexpr Names<3> scoring_strategy_names{"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"};
inline constexpr Names<5> expander_names{"least-waste", "most-pods", "least-nodes", "priority", "random"};
inline constexpr Names<7> ami_family_names{"AL2023",      "AL2",         "Bottlerocket", "Windows2019",
                                           "Windows2022", "Windows2025", "Custom"};

template <class Enum>
constexpr std::string_view name_in(std::span<const std::string_view> names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

// These name the members of a struct, which the array after each lists in the same order.

inline constexpr Names<4> access_mode_names{"ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"};
inline constexpr std::array access_modes{&AccessModes::read_write_once, &AccessModes::read_write_once_pod,
                                         &AccessModes::read_only_many, &AccessModes::read_write_many};

inline constexpr Names<3> limit_type_names{"Container", "Pod", "PersistentVolumeClaim"};
inline constexpr std::array limit_types{&LimitRange::container, &LimitRange::pod, &LimitRange::claim};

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
