#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/karpenter.hpp"

// Auto Scaling groups, and Cluster Autoscaler's settings.

namespace sim {

using Tags = std::map<std::string, std::string>;

/// An Auto Scaling group, or an EKS managed node group with the one behind it.
struct NodeGroup {
  Symbol name;
  std::string scaling_group;  ///< The Auto Scaling group's own name, if it is known.
  Symbol label_name;          ///< What EKS or eksctl calls it in its nodes' labels.
  std::string cluster;
  std::string region;
  bool managed = false;
  bool planned = false;  ///< It is known from a configuration, and not from AWS.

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

  // What its nodes get, whether or not the tags say so.
  AmiFamily family = AmiFamily::Al2023;
  std::optional<std::int64_t> disk_bytes;
  std::optional<std::int64_t> max_pods;
  Labels labels;
  std::vector<Taint> taints;
  Labels labels_in_api;  ///< Those of a managed group that the autoscaler learns from EKS, like the next.
  std::vector<Taint> taints_in_api;

  bool autoscaled = false;  ///< A run sets it, if the autoscaler runs and finds the group.
};

/// A group as the autoscaler's status ConfigMap has it.
struct GroupStatus {
  std::string name;
  std::int64_t min_size = 0;
  std::int64_t max_size = 0;
  std::int64_t desired_size = 0;
  std::optional<std::string> backoff;  ///< The error for which it has backed off.
};

/// A change to a group, made once the groups are known.
struct GroupPatch {
  std::string name;
  std::optional<std::int64_t> min_size;
  std::optional<std::int64_t> max_size;
  Tags tags;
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
  };

  bool present = false;  ///< The inputs have its Deployment or its status.
  /// A group is found if it has all the tags of one of these. An empty value stands for any.
  std::vector<Tags> discovery;
  std::vector<Listed> listed;

  std::vector<Expander> expanders{Expander::LeastWaste};
  std::optional<std::multimap<std::int64_t, std::string>> priorities;  ///< Patterns, from a valid ConfigMap.
  bool balance = false;
  std::vector<std::string> balancing_ignores;
  std::int64_t max_nodes_total = 0;  ///< Zero for no limit.
  std::int64_t expendable_below = -10;

  bool scale_down = true;
  ScaleDownSettings defaults;  ///< A group's tags may override them.
  Duration delay_after_add = std::chrono::minutes(10);
  bool skip_local_storage = true;
  bool skip_system_pods = true;
  bool skip_custom_controllers = true;
};

namespace detail {
inline constexpr std::string_view enabled_tag = "k8s.io/cluster-autoscaler/enabled";
inline constexpr std::string_view template_tags = "k8s.io/cluster-autoscaler/node-template/";

inline bool runs_cluster_autoscaler(std::string_view image) {
  return image.find("cluster-autoscaler") != std::string_view::npos;
}
}  // namespace detail

}  // namespace sim
