#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>

#include "sim/rules/node_fit.hpp"

// The scores that depend on one pod and one node. Each ranges from 0 to `max_score`.

namespace sim::detail::scheduler {

inline constexpr std::int64_t max_score = 100;

/// Rounded down. Below 32 TiB a division of doubles is exact for that, and much quicker.
inline std::int64_t percent_of(std::int64_t part, std::int64_t whole) {
  if (whole >= std::int64_t{1} << 45) return part * max_score / whole;
  return static_cast<std::int64_t>(static_cast<double>(part * max_score) / static_cast<double>(whole));
}

/// NodeResourcesFit: the mean share of CPU and memory that would stay free.
inline std::int64_t least_allocated(const Shape& shape, const NodeState& state) {
  std::int64_t sum = 0;
  std::int64_t resources = 0;
  const auto add = [&](std::int64_t used, std::int64_t allocatable) {
    if (allocatable == 0) return;
    sum += percent_of(std::max<std::int64_t>(allocatable - used, 0), allocatable);
    ++resources;
  };
  add(state.usage.scored_cpu + shape.scored_on_arrival.cpu, state.digest.cpu);
  add(state.usage.scored_memory + shape.scored_on_arrival.memory, state.digest.memory);
  return resources == 2 ? sum / 2 : sum;
}

/// NodeResourcesBalancedAllocation: how alike the used shares of CPU and memory would be.
inline std::int64_t balanced_allocation(const Shape& shape, const NodeState& state) {
  if (shape.requests.cpu == 0 && shape.requests.memory == 0) return 0;
  if (state.digest.cpu == 0 || state.digest.memory == 0) return max_score;
  const auto share = [&](std::int64_t Resources::*resource, std::int64_t allocatable) {
    const std::int64_t used = state.usage.requested.*resource + shape.requests.*resource;
    return std::min(static_cast<double>(used) / static_cast<double>(allocatable), 1.0);
  };
  const double imbalance = share(&Resources::cpu, state.digest.cpu) - share(&Resources::memory, state.digest.memory);
  return static_cast<std::int64_t>((1 - std::abs(imbalance / 2)) * max_score);
}

/// ImageLocality: the size of the pod's images that a node has, each scaled by the share of nodes that have it.
class ImageLocality {
 public:
  explicit ImageLocality(const Cluster& cluster) {
    for (const NodeId id : cluster.nodes()) {
      if (cluster[id].phase != NodePhase::Joined) continue;
      ++nodes_;
      for (const auto& [image, bytes] : cluster[id].node->images)
        ++images_.try_emplace(image, Image{bytes}).first->second.nodes;
    }
  }

  [[nodiscard]] std::int64_t score(const PodSpec& spec, const Node& node) const {
    if (node.images.empty()) return 0;
    std::int64_t bytes = 0;
    for (const Container& container : spec.containers) {
      if (!node.images.contains(container.image)) continue;
      const Image& image = images_.at(container.image);
      bytes += static_cast<std::int64_t>(static_cast<double>(image.bytes) * (image.nodes / nodes_));
    }
    const std::int64_t low = 23 * mebibyte;
    const std::int64_t high = 1000 * mebibyte * std::max<std::int64_t>(std::ssize(spec.containers), 1);
    return max_score * (std::clamp(bytes, low, high) - low) / (high - low);
  }

 private:
  struct Image {
    std::int64_t bytes = 0;
    double nodes = 0;
  };
  std::unordered_map<Symbol, Image> images_;
  double nodes_ = 0;
};

/// What one node scores before it is compared with the others.
struct NodeScore {
  std::int32_t fixed = 0;        ///< Resources and images, which need no comparison.
  std::int32_t soft_taints = 0;  ///< PreferNoSchedule taints that the pod does not tolerate.
  std::int32_t preference = 0;   ///< The weights of the preferred node affinity terms that match.
};

inline NodeScore score_node(const Shape& shape, const NodeState& state, const ImageLocality& images) {
  const PodSpec& spec = *shape.spec;
  NodeScore score;
  score.fixed = static_cast<std::int32_t>(least_allocated(shape, state) + balanced_allocation(shape, state));
  if (shape.plain && state.digest.plain) return score;
  score.fixed += static_cast<std::int32_t>(images.score(spec, *state.node));
  for (const Taint& taint : state.node->taints) {
    if (taint.effect == TaintEffect::PreferNoSchedule && !tolerates(spec.tolerations, taint)) ++score.soft_taints;
  }
  for (const NodeTerm& term : spec.preferred_nodes) {
    if (matches(term, *state.node)) score.preference += term.weight;
  }
  return score;
}

}  // namespace sim::detail::scheduler
