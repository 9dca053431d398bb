#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>

#include "sim/detail/rules/node_fit.hpp"
#include "sim/detail/scheduler/resource_score.hpp"

// The scores that depend on one pod and one node. Each ranges from 0 to `max_score`.

namespace sim::detail::scheduler {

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

inline NodeScore score_node(const SchedulerProfile& profile, const Shape& shape, const NodeState& state,
                            const ImageLocality& images) {
  const PodSpec& spec = *shape.spec;
  NodeScore score;
  score.fixed = static_cast<std::int32_t>(profile.weights.resources * fit_score(profile, shape, state) +
                                          profile.weights.balance * balance_score(profile, shape, state));
  if (shape.plain && state.digest.plain && profile.preferred_nodes.empty()) return score;
  score.fixed += static_cast<std::int32_t>(profile.weights.images * images.score(spec, *state.node));
  for (const Taint& taint : state.node->taints) {
    if (taint.effect == TaintEffect::PreferNoSchedule && !tolerates(spec.tolerations, taint)) ++score.soft_taints;
  }
  for (const auto* terms : {&spec.preferred_nodes, &profile.preferred_nodes}) {
    for (const NodeTerm& term : *terms) score.preference += matches(term, *state.node) ? term.weight : 0;
  }
  return score;
}

}  // namespace sim::detail::scheduler
