#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/model/ebs.hpp"
#include "sim/model/karpenter.hpp"

// Auto Scaling groups, and Cluster Autoscaler's settings.

namespace sim {

using Tags = std::map<std::string, std::string>;

/// An Auto Scaling group, or an EKS managed node group together with its Auto Scaling group.
struct NodeGroup {
  Symbol name;
  std::string scaling_group;  ///< The Auto Scaling group's own name, if it is known.
  Symbol label_name;          ///< The group's name in the node labels that EKS or eksctl sets.
  std::string cluster;
  std::string region;
  bool managed = false;
  bool planned = false;  ///< Read from a configuration file, not from AWS.

  std::int64_t min_size = 0;
  std::int64_t max_size = 0;
  std::int64_t desired_size = 0;
  std::vector<Symbol> zones;
  std::vector<Symbol> subnets;
  std::vector<Symbol> instance_types;  ///< In their order of priority.
  std::int64_t on_demand_base = 0;
  std::int64_t on_demand_percent = 100;  ///< Above the base. The rest is spot.
  std::vector<std::string> instances;
  Tags tags;
  std::vector<std::string> dropped_tags;  ///< Those that a later version takes away. It keeps any others that it lacks.

  // The real settings of its nodes, whether or not the node-template tags declare them.
  AmiFamily family = AmiFamily::Al2023;
  std::optional<std::int64_t> disk_bytes;
  std::optional<std::int64_t> max_pods;
  Labels labels;
  std::vector<Taint> taints;
  Labels labels_in_api;  ///< The labels and taints of a managed group that the autoscaler reads from the EKS API.
  std::vector<Taint> taints_in_api;

  bool autoscaled = false;           ///< Set by the simulation if Cluster Autoscaler runs and discovers the group.
  bool terminating = false;          ///< A scenario has deleted it.
  bool takes_cheapest_type = false;  ///< Its on-demand allocation strategy is `lowest-price`, and not `prioritized`.
  bool has_image_of_eks = false;     ///< It is managed and EKS chooses its AMI, so EKS also sets its max-pods.
  bool launch_suspended = false;     ///< `SuspendedProcesses` has `Launch`.
  EbsSettings disk;

  /// How EKS replaces the nodes of a managed group.
  struct UpdateConfig {
    CountOrPercent max_unavailable{1, false};
    bool surges = true;   ///< False for the `MINIMAL` strategy.
    bool forces = false;  ///< A drain that does not end in time deletes the pods, and does not fail the update.

    bool operator==(const UpdateConfig&) const = default;
  };
  UpdateConfig update;
  /// What its nodes boot, as far as the inputs say: `version`, `releaseVersion`, `ami`, `launchTemplateVersion`, and a
  /// fingerprint of its `userData`.
  std::map<std::string, std::string> boots;
  std::optional<std::string> edited_field;  ///< A later input changed this, so its running nodes are out of date.

  /// By its own name, the one in its nodes' labels, or that of its Auto Scaling group.
  [[nodiscard]] bool is_called(std::string_view text) const {
    return !text.empty() && (name.text() == text || label_name.text() == text || scaling_group == text);
  }

  /// How many of so many nodes are on demand. EC2 Auto Scaling rounds that up.
  [[nodiscard]] std::int64_t on_demand_share(std::int64_t nodes) const {
    const std::int64_t above_base = std::max<std::int64_t>(nodes - on_demand_base, 0);
    return nodes - above_base + (above_base * on_demand_percent + 99) / 100;
  }
};

/// A group's entry in Cluster Autoscaler's status ConfigMap.
struct GroupStatus {
  std::string name;
  std::int64_t min_size = 0;
  std::int64_t max_size = 0;
  std::int64_t desired_size = 0;
  std::optional<std::string> backoff;  ///< The error that put the group in backoff.
};

/// A change to a node group, applied after the groups are discovered.
struct GroupPatch {
  std::string name;
  std::optional<std::int64_t> min_size;
  std::optional<std::int64_t> max_size;
  Tags tags;
  std::vector<std::string> instance_types;  ///< In place of the group's own, unless it is empty.
};

enum class Expander : std::uint8_t { LeastWaste, MostPods, LeastNodes, Priority, Random };

struct ScaleDownSettings {
  double utilization_threshold = 0.5;
  double gpu_utilization_threshold = 0.5;
  bool ignore_daemon_sets = false;
  Duration unneeded_time = std::chrono::minutes(10);
  Duration unready_time = std::chrono::minutes(20);
};

struct ClusterAutoscalerSettings {
  /// A group that `--nodes` names.
  struct Listed {
    std::string name;
    std::int64_t min_size = 0;
    std::int64_t max_size = 0;

    bool operator==(const Listed&) const = default;
  };

  /// Bounds on the sum of something over all nodes: `--cores-total`, `--memory-total` in GiB, or `--gpu-total`.
  struct Total {
    std::string gpu_type;
    std::int64_t min = 0;
    std::int64_t max = 0;
  };

  bool present = false;  ///< The inputs have its Deployment or its status.
  /// `--node-group-auto-discovery`: a group must have all the tags of one entry. An empty value matches any value.
  std::vector<Tags> discovery;
  std::vector<Listed> listed;
  /// The settings before a later input changed `discovery` or `listed`. Null if none did.
  std::shared_ptr<const ClusterAutoscalerSettings> former;

  std::vector<Expander> expanders{Expander::LeastWaste};
  std::optional<std::multimap<std::int64_t, std::string>> priorities;  ///< The priority expander's patterns, if valid.
  bool balance = false;
  std::vector<std::string> balancing_ignores;
  std::vector<std::string> balancing_labels;  ///< If there are any, groups are similar when these labels are equal.
  double memory_difference = 0.015;           ///< The share by which the nodes of similar groups may differ.
  double allocatable_difference = 0.05;
  double free_difference = 0.05;
  std::int64_t max_nodes_total = 0;  ///< Zero for no limit.
  std::int64_t max_nodes_per_scale_up = 1000;
  Total cores{.max = 320'000};
  Total memory{.max = 6'400'000};
  std::vector<Total> gpus;
  bool enforces_min_size = false;
  bool scales_up_from_zero = true;  ///< If false, it does nothing in a cluster without a Ready node.
  bool forces_daemon_sets = false;  ///< A template that is copied from a node gets the DaemonSets that the node lacks.
  std::vector<std::string> startup_taints;
  std::vector<std::string> status_taints;
  std::int64_t ok_unready_count = 3;
  std::int64_t max_unready_percent = 45;
  std::int64_t expendable_below = -10;

  bool scale_down = true;
  ScaleDownSettings defaults;  ///< A group's tags may override them.
  Duration delay_after_add = std::chrono::minutes(10);
  bool skip_local_storage = true;
  bool skip_system_pods = true;
  bool skip_custom_controllers = true;
  Duration system_pod_timeout = std::chrono::hours(1);  ///< The age at which a kube-system pod stops blocking.
  std::int64_t min_replica_count = 0;

  // Used only by a replay.
  Duration scan_interval = std::chrono::seconds(10);
  Duration new_pod_delay{};
  Duration provision_time = std::chrono::minutes(15);
  Duration initial_backoff = std::chrono::minutes(5);
  Duration max_backoff = std::chrono::minutes(30);
  Duration backoff_reset = std::chrono::hours(3);
  Duration delay_after_delete{};
  Duration unremovable_recheck = std::chrono::minutes(5);
  Duration delay_after_taint = std::chrono::seconds(5);
  Duration eviction_time = std::chrono::minutes(2);
  std::int64_t max_grace_seconds = 600;
  std::int64_t max_deletions = 10;
  std::int64_t max_drains = 1;
};

namespace detail {
/// Null if there is none. A group's own name counts before another's label.
template <class Groups>
auto* find_group(Groups& groups, std::string_view name) {
  auto* own = find_if(groups, [&](const NodeGroup& each) { return each.name.text() == name; });
  return own != nullptr ? own : find_if(groups, [&](const NodeGroup& each) { return each.is_called(name); });
}

inline constexpr std::string_view enabled_tag = "k8s.io/cluster-autoscaler/enabled";
inline constexpr std::string_view template_tags = "k8s.io/cluster-autoscaler/node-template/";

/// A private registry may rename the image, but the container keeps its usual name.
inline bool runs_cluster_autoscaler(std::string_view image, std::string_view container) {
  return image.find("cluster-autoscaler") != std::string_view::npos || container.ends_with("cluster-autoscaler");
}
}  // namespace detail

}  // namespace sim
