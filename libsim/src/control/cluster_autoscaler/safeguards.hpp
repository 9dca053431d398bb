#pragma once

// The checks by which Cluster Autoscaler holds back: the health of nodes, and the totals of cores, memory and GPUs.

#include <optional>
#include <string>
#include <vector>

#include "sim/detail/cluster/cluster.hpp"

namespace sim::detail::autoscaler {

/// How many of some nodes should be Ready, and how many of those are not.
struct Health {
  std::int64_t nodes = 0;
  std::int64_t unready = 0;

  /// Counts the nodes of one group, or of the cluster if `group` is empty. Those that are starting are left out.
  static Health of(const Cluster& cluster, Symbol group = {});

  [[nodiscard]] bool is_good(const ClusterAutoscalerSettings& settings) const {
    return unready <= settings.ok_unready_count || 100 * unready <= settings.max_unready_percent * nodes;
  }
};

/// Why the autoscaler does nothing at all in a cluster of this health, if that is so.
std::optional<std::string> why_halted(const Health& health, const ClusterAutoscalerSettings& settings);

/// The cluster's sums against `--cores-total`, `--memory-total` and `--gpu-total`.
class Totals {
 public:
  explicit Totals(const Cluster& cluster);

  struct Room {
    std::int64_t nodes = 0;
    std::string flag;  ///< The limit that allows no more, in words.
  };
  /// How many more nodes like `model` the maxima allow.
  [[nodiscard]] Room room_for(const Node& model) const;
  /// Takes a node out of the sums, unless that would take one below its minimum.
  bool remove(const Node& node);

 private:
  struct Sum {
    std::string_view flag;
    const ClusterAutoscalerSettings::Total* bounds;
    Symbol resource;
    std::int64_t unit;  // of the bounds
    std::int64_t amount = 0;
  };

  [[nodiscard]] std::int64_t share_of(const Node& node, const Sum& sum) const;

  Symbol gpu_label_;
  std::vector<Sum> sums_;
};

}  // namespace sim::detail::autoscaler
