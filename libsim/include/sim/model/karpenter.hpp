#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/money.hpp"
#include "sim/base/time.hpp"
#include "sim/model/ebs.hpp"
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
  std::string written;  ///< The whole mapping as JSON, because a patch must repeat it.
  EbsSettings ebs;
};

/// Selects AWS resources by id or by tags. The tag value `*` matches any value.
struct AwsSelectorTerm {
  Symbol id;
  Labels tags;

  bool operator==(const AwsSelectorTerm&) const = default;
};

/// Short digests, by field, of the settings that make nodes drift. A recording keeps them in place of the settings.
using Fingerprints = std::map<std::string, std::string, std::less<>>;

/// EKS Auto Mode has classes of its own kind, NodeClass, whose names an EC2NodeClass may have too. Here their names
/// start with this.
inline constexpr std::string_view auto_class_prefix = "NodeClass/";

/// An EC2NodeClass, or a NodeClass of EKS Auto Mode.
struct NodeClass {
  struct Subnet {
    Symbol id;
    Symbol zone;
    Symbol zone_id;
  };
  struct Image {
    Symbol id;
    Selector requirements;
    std::string name;
  };

  Symbol name;
  AmiFamily family = AmiFamily::Al2023;
  bool uses_alias = true;  ///< An AMI alias covers every instance type; other selector terms cover only `images`.
  KubeletSettings kubelet;
  std::vector<BlockDevice> block_devices;
  bool instance_store_raid0 = false;
  std::vector<AwsSelectorTerm> subnet_terms;
  std::vector<AwsSelectorTerm> reservation_terms;

  std::vector<Subnet> subnets;  ///< `subnets`, `images`, `reservations` and `not_ready` come from the status.
  std::vector<Image> images;
  std::vector<Symbol> reservations;
  std::optional<std::string> not_ready;  ///< Why its Ready condition is not true.
  std::vector<Symbol> likely_zones;  ///< Without `subnets`: the cluster's zones, if another class shows its network.
  bool has_stale_subnets = false;    ///< A later input changed its terms, and what they now select is not known.
  bool edited = false;               ///< A later input changed it, so its running nodes may be out of date.
  std::optional<std::string> edited_field;  ///< A field that a later input changed, causing drift.
  bool is_template = false;                 ///< It was read from the v1alpha1 kind.
  bool edited_images = false;               ///< A later input took away an AMI that it had, or may have.
  std::vector<Symbol> left_zones;           ///< A later input took away all the subnets that it had in these.
  /// What the kubelet really gets, if `userData` sets some of it. Karpenter knows only `kubelet`.
  std::optional<KubeletSettings> boot_kubelet;
  Symbol auto_name;                               ///< Auto Mode: its name in the cluster. Empty for an EC2NodeClass.
  std::vector<AwsSelectorTerm> pod_subnet_terms;  ///< Auto Mode.
  std::string alias;                              ///< Such as `al2023@v20260601`, if it is known.
  std::vector<Symbol> security_groups;            ///< Their ids, if they are known.
  std::optional<Fingerprints> fingerprints;

  [[nodiscard]] bool is_auto() const { return !auto_name.empty(); }
  /// Makes it the state against which later changes count.
  void forget_edits() {
    edited_field.reset();
    edited_images = false;
    left_zones.clear();
  }
};

enum class ConsolidationPolicy : std::uint8_t { WhenEmpty, WhenEmptyOrUnderutilized, Balanced };

struct NodeBudget {
  CountOrPercent nodes{10, true};
  std::vector<std::string> reasons;  ///< Empty means every reason.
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
  std::optional<KubeletSettings> kubelet;  ///< Before v1, the kubelet settings were on the pool.

  ConsolidationPolicy consolidation = ConsolidationPolicy::WhenEmptyOrUnderutilized;
  std::optional<Duration> consolidate_after = Duration{};  ///< nullopt means `Never`, as for `expire_after`.
  std::optional<Duration> expire_after = std::chrono::hours(720);
  std::vector<NodeBudget> budgets{NodeBudget{}};

  std::optional<std::string> not_ready;  ///< Why its Ready condition is not true.
  std::optional<std::int64_t> replicas;  ///< A static pool keeps this many nodes, and does not grow for pods.
  bool terminating = false;

  // What later inputs changed.
  std::optional<std::string> edited_field;  ///< A changed template field, which makes all the pool's nodes drift.
  bool edited_requirements = false;
  bool edited_wait = false;  ///< `consolidateAfter` changed.

  bool is_provisioner = false;                         ///< It was read from the v1alpha5 kind.
  std::optional<UnmetCondition> registration_failure;  ///< `NodeRegistrationHealthy`, if that is false.
  std::optional<Duration> grace_period;                ///< `terminationGracePeriod`.
  Symbol auto_class;                                   ///< The `auto_name` of its class, for a pool of EKS Auto Mode.
  /// `status.resources`, if the inputs have none of the nodes that it counts. It is charged to the limits.
  ResourceList unseen_usage;
  std::optional<Fingerprints> fingerprints;

  [[nodiscard]] bool is_auto() const { return !auto_class.empty(); }
};

struct NodeClaim {
  Symbol name;
  Symbol node_class;
  std::string provider_id;  ///< Empty until the instance is launched.
  Symbol image;
  Labels labels;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;
  Resources capacity;  ///< `capacity` and `allocatable` are Karpenter's estimates.
  Resources allocatable;
  bool terminating = false;
  bool consolidatable = false;
  std::optional<Duration> expire_after;  ///< `max()` means `Never`. If it is not stated, the pool's counts.
  std::optional<Duration> grace_period;  ///< `terminationGracePeriod`.
  std::optional<Time> deleted;           ///< `deletionTimestamp`, from which the grace period counts.
  std::optional<Time> launched;
  std::optional<Time> last_pod_event;  ///< `lastPodEventTime`, or else the time of initialisation.
  std::optional<std::string> drifted;  ///< The reason of its Drifted condition, if that is true.
  std::optional<Time> drifted_at;
  Time created;
  Resources requested;                  ///< The requests of the pods and DaemonSets that it was launched for.
  std::optional<UnmetCondition> stage;  ///< The first unmet condition of Launched, Registered and Initialized.
};

/// Overrides the price or capacity that Karpenter assumes for the selected offerings.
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
  bool node_repair = false;
  Duration batch_idle = std::chrono::seconds(1);
  Duration batch_max = std::chrono::seconds(10);
  std::optional<bool> node_overlay;  ///< The feature gate. If it is unknown, the overlays in the inputs apply.
  bool static_capacity = true;       ///< The feature gate. Whoever writes a static pool is taken to have set it.
};

namespace detail {
/// "EC2NodeClass default", or "NodeClass default" for one of Auto Mode.
inline std::string class_title(Symbol name) {
  return name.text().starts_with(auto_class_prefix) ? "NodeClass " + name.str().substr(auto_class_prefix.size())
                                                    : "EC2NodeClass " + name.str();
}

/// Whether a container is Karpenter's controller. A private registry may rename the image, but the chart's names stay.
inline bool runs_karpenter(std::string_view image, std::string_view container, std::string_view workload) {
  return image.find("karpenter/controller") != std::string_view::npos ||
         (workload == "karpenter" && container == "controller");
}
}  // namespace detail

}  // namespace sim
