#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/money.hpp"
#include "sim/base/time.hpp"
#include "sim/model/event.hpp"
#include "sim/model/policy.hpp"

// Karpenter's objects in their v1 form. The readers convert the older kinds.

namespace sim {

enum class AmiFamily : std::uint8_t { Al2023, Al2, Bottlerocket, Windows2019, Windows2022, Windows2025, Custom };

/// An eviction threshold: a share of the capacity if `percent` is set, otherwise `bytes`.
struct Threshold {
  std::int64_t bytes = 0;
  std::optional<double> percent;

  bool operator==(const Threshold&) const = default;
};

struct KubeletSettings {
  std::optional<std::int64_t> max_pods;
  std::optional<std::int64_t> pods_per_core;
  ResourceList kube_reserved;
  ResourceList system_reserved;
  std::optional<Threshold> memory_eviction;
  std::optional<Threshold> disk_eviction;

  bool operator==(const KubeletSettings&) const = default;
};

struct BlockDevice {
  std::string name;
  std::optional<std::int64_t> bytes;
  bool root = false;
  std::string written;  ///< The whole mapping as JSON, for a patch must restate it.
};

/// Picks AWS resources by id, or by tags where the value `*` stands for any.
struct AwsSelectorTerm {
  Symbol id;
  Labels tags;
};

/// An EC2NodeClass.
struct NodeClass {
  struct Subnet {
    Symbol id;
    Symbol zone;
    Symbol zone_id;
  };
  struct Image {
    Symbol id;
    Selector requirements;
  };

  Symbol name;
  AmiFamily family = AmiFamily::Al2023;
  bool uses_alias = true;  ///< An alias has an image for every type; other terms have only those in `images`.
  KubeletSettings kubelet;
  std::vector<BlockDevice> block_devices;
  bool instance_store_raid0 = false;
  std::vector<AwsSelectorTerm> subnet_terms;
  std::vector<AwsSelectorTerm> reservation_terms;

  std::vector<Subnet> subnets;  ///< From its status, like the next three.
  std::vector<Image> images;
  std::vector<Symbol> reservations;
  std::optional<std::string> not_ready;     ///< Why its Ready condition is not true.
  bool edited = false;                      ///< A later input changed it, so its running nodes may be out of date.
  std::optional<std::string> edited_field;  ///< One that a later input changed, which makes its nodes drift.
  bool is_template = false;                 ///< It was read from the v1alpha1 kind.
};

enum class ConsolidationPolicy : std::uint8_t { WhenEmpty, WhenEmptyOrUnderutilized, Balanced };

struct NodeBudget {
  CountOrPercent nodes{10, true};
  std::vector<std::string> reasons;  ///< None means every reason.
  std::string schedule;
  std::optional<Duration> duration;
};

struct NodePool {
  Symbol name;
  Symbol node_class;
  std::int32_t weight = 0;
  Labels labels;
  Selector requirements;
  FlatMap<Symbol, std::int64_t> min_values;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  ResourceList limits;
  std::optional<KubeletSettings> kubelet;  ///< Before v1, the pool held these in place of the class.

  ConsolidationPolicy consolidation = ConsolidationPolicy::WhenEmptyOrUnderutilized;
  std::optional<Duration> consolidate_after = Duration{};  ///< Nothing for `Never`, like the next.
  std::optional<Duration> expire_after = std::chrono::hours(720);
  std::vector<NodeBudget> budgets{NodeBudget{}};

  std::optional<std::string> not_ready;  ///< Why its Ready condition is not true.
  bool is_static = false;                ///< It has `replicas`, and does not grow for pods.
  bool terminating = false;

  // What later inputs changed.
  std::optional<std::string> edited_field;  ///< Of the template, which makes all its nodes drift.
  bool edited_requirements = false;
  bool edited_wait = false;  ///< `consolidateAfter`.

  bool is_provisioner = false;                         ///< It was read from the v1alpha5 kind.
  std::optional<UnmetCondition> registration_failure;  ///< `NodeRegistrationHealthy`, if that is false.
  std::optional<Duration> grace_period;                ///< `terminationGracePeriod`.
};

struct NodeClaim {
  Symbol name;
  Symbol node_class;
  std::string provider_id;  ///< Empty until the instance is launched.
  Symbol image;
  Labels labels;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  Resources capacity;  ///< Karpenter's estimates.
  Resources allocatable;
  bool terminating = false;
  bool consolidatable = false;
  bool has_grace_period = false;
  std::optional<Time> last_pod_event;  ///< Or else when it was initialised.
  std::optional<std::string> drifted;  ///< The reason of its Drifted condition, if that is true.
  std::optional<Time> drifted_at;
  Time created;
  Resources requested;                  ///< By the pods and DaemonSets that it was launched for.
  std::optional<UnmetCondition> stage;  ///< The first of Launched, Registered and Initialized that it has not reached.
};

/// Changes what Karpenter believes of the offerings that it selects.
struct NodeOverlay {
  /// The new price is `factor` times the old one, plus `offset`, and at least zero.
  struct Price {
    double factor = 1;
    HourlyPrice offset;
  };

  Symbol name;
  std::int32_t weight = 0;
  Selector requirements;
  std::optional<Price> price;
  ResourceList capacity;  ///< Extended resources.
};

/// The controller's flags that change its decisions.
struct KarpenterSettings {
  bool ignore_preferences = false;
  bool best_effort_min_values = false;
  bool reserved_capacity = true;
  double vm_memory_overhead = 0.075;
  std::int64_t reserved_enis = 0;
  bool spot_to_spot = false;
  std::optional<bool>
      node_overlay;  ///< The feature gate. If it is not known, overlays in the inputs are taken to count.
};

namespace detail {
/// Whether a container is Karpenter's controller. A private registry may rename the image, but the chart's names stay.
inline bool runs_karpenter(std::string_view image, std::string_view container, std::string_view workload) {
  return image.find("karpenter/controller") != std::string_view::npos ||
         (workload == "karpenter" && container == "controller");
}
}  // namespace detail

}  // namespace sim
