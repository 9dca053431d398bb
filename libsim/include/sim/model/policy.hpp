#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/model/requirement.hpp"
#include "sim/model/resources.hpp"
#include "sim/model/taint.hpp"

// The objects that decide whether a pod may be created or evicted, and with which defaults.

namespace sim {

struct Namespace {
  Symbol name;
  Labels labels;
};

/// A number, or a percentage of some total.
struct CountOrPercent {
  std::int64_t value = 0;
  bool percent = false;

  /// A percentage is rounded up.
  [[nodiscard]] std::int64_t of(std::int64_t total) const { return percent ? (total * value + 99) / 100 : value; }
  bool operator==(const CountOrPercent&) const = default;
};

/// A PodDisruptionBudget.
struct DisruptionBudget {
  Symbol name;
  Symbol ns = detail::value::default_name;
  std::optional<Selector> selector;
  std::optional<CountOrPercent> min_available;
  std::optional<CountOrPercent> max_unavailable;
  std::optional<std::int64_t> disruptions_allowed;  ///< From its status.
  bool evicts_unhealthy = false;                    ///< `unhealthyPodEvictionPolicy: AlwaysAllow`.
};

struct LimitRange {
  struct Bounds {
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;  ///< `maxLimitRequestRatio`, in thousandths.
  };

  Symbol name;
  Symbol ns = detail::value::default_name;
  ResourceList default_requests;
  ResourceList default_limits;
  Bounds container;
  Bounds pod;
  Bounds claim;
};

struct ResourceQuota {
  Symbol name;
  Symbol ns = detail::value::default_name;
  ResourceList hard;  ///< Keyed by the quota's own resource names, such as `requests.cpu`.
  ResourceList used;
  Selector scopes;  ///< Each scope is a label key. The value of `PriorityClass` is the class's name.
};

/// The value of the built-in class `system-node-critical`.
inline constexpr std::int32_t node_critical_priority = 2'000'001'000;

struct PriorityClass {
  Symbol name;
  std::int32_t value = 0;
  bool is_default = false;
  bool may_preempt = true;
};

struct RuntimeClass {
  Symbol name;
  ResourceList overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

}  // namespace sim
