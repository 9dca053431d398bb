#pragma once

#include <functional>
#include <span>

#include "sim/model/node.hpp"
#include "sim/model/pod.hpp"

// How kube-scheduler is set up.
namespace sim {

/// One profile of a KubeSchedulerConfiguration. The defaults are kube-scheduler's.
struct SchedulerProfile {
  enum class Strategy : std::uint8_t { LeastAllocated, MostAllocated, RequestedToCapacityRatio };

  /// Zero for a plugin that does not score.
  struct Weights {
    std::int32_t taints = 3;
    std::int32_t node_affinity = 2;
    std::int32_t spread = 2;
    std::int32_t pod_affinity = 2;
    std::int32_t resources = 1;
    std::int32_t balance = 1;
    std::int32_t images = 1;
  };

  /// A point of `RequestedToCapacityRatio`'s shape: a percentage, and its score from 0 to 10.
  struct Point {
    std::int32_t utilization = 0;
    std::int32_t score = 0;
  };

  Symbol name;  ///< Empty for the default scheduler.
  Weights weights;
  Strategy strategy = Strategy::LeastAllocated;
  std::vector<std::pair<Symbol, std::int32_t>> scored_resources;  ///< With their weights. Empty means CPU and memory.
  std::vector<Point> curve;                                       ///< In order of utilization.
  std::vector<Symbol> balanced_resources;                         ///< Empty means CPU and memory.

  /// `defaultConstraints`: they replace the built-in constraints for pods that have none of their own.
  std::optional<std::vector<SpreadConstraint>> default_spread;
  std::vector<NodeTerm> required_nodes;  ///< `required_nodes` and `preferred_nodes` come from `addedAffinity`.
  std::vector<NodeTerm> preferred_nodes;
  std::int32_t hard_pod_affinity_weight = 1;
  bool ignores_terms_of_running_pods = false;  ///< Applies to a pod with no preferred pod affinity of its own.
  std::int32_t percent_of_nodes = 0;           ///< Zero chooses by the size of the cluster.
  bool preempts = true;
};

/// The pod and node that a plugin is asked about. The references are valid only during the call.
struct Proposal {
  const Pod& pod;
  const Resources& requests;  ///< The pod's requests, with init containers and overhead.
  const Node& node;
  const Resources& requested;              ///< The total requests of `neighbours`.
  std::span<const Pod* const> neighbours;  ///< The pods already on the node.
};

/// Says whether the node may take the pod.
template <class Plugin>
concept FilterPlugin = std::is_invocable_r_v<bool, const Plugin&, const Proposal&>;

/// Says how well the node suits the pod, from 0 to 100. Other values are clamped to that range.
template <class Plugin>
concept ScorePlugin = std::is_invocable_r_v<std::int64_t, const Plugin&, const Proposal&>;

/// Filters and scores of your own, which every profile runs after kube-scheduler's. As in a real cluster, no autoscaler
/// knows of them. Several threads may call one at once.
struct SchedulerPlugins {
  struct Filter {
    std::string name;
    std::function<bool(const Proposal&)> admits;
  };

  struct Score {
    std::string name;
    std::int32_t weight = 1;
    std::function<std::int64_t(const Proposal&)> rate;
  };

  void add_filter(std::string name, FilterPlugin auto plugin) {
    filters.push_back({std::move(name), std::move(plugin)});
  }

  void add_score(std::string name, std::int32_t weight, ScorePlugin auto plugin) {
    scores.push_back({std::move(name), weight, std::move(plugin)});
  }

  std::vector<Filter> filters;
  std::vector<Score> scores;
};

struct SchedulerSettings {
  std::vector<SchedulerProfile> profiles;
  SchedulerPlugins plugins;  ///< The simulation copies them from `Options::plugins`.

  /// Whether the scheduler that a pod names is the default one, or has a profile.
  [[nodiscard]] bool serves(const PodSpec& spec) const {
    return spec.scheduler.empty() || detail::find_named(profiles, spec.scheduler) != nullptr;
  }

  /// A scheduler that has no profile is taken to act like the default one.
  [[nodiscard]] const SchedulerProfile& profile_of(const PodSpec& spec) const {
    static const SchedulerProfile built_in;
    const SchedulerProfile* found = detail::find_named(profiles, serves(spec) ? spec.scheduler : Symbol{});
    return found != nullptr ? *found : built_in;
  }
};

}  // namespace sim
