#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/packing/problem.hpp"

#include "control/optimizer/planning_context.hpp"

namespace sim::detail::optimizer {

using Size = std::vector<packing::Amount>;

/// The properties of a node that matter to some pods. Nodes that agree on these are equivalent.
struct NodeFeatures {
  NodeFeatures(const PlanningContext& context, std::span<const PodId> pods);

  /// The dimensions are the resources, and then the volumes of each driver.
  [[nodiscard]] Size size_of(const Resources& amounts) const;
  [[nodiscard]] Size size_of(const Cluster& cluster, PodId pod) const;
  [[nodiscard]] std::vector<std::string> dimension_names() const;

  std::vector<Symbol> resources;
  std::vector<Symbol> drivers;
  std::map<Symbol, std::set<Requirement>> labels;  ///< Each key that a rule reads, with the requirements on it.
  bool names = false;                              ///< Whether any pod selects nodes by name.
  double mean_cpu = 0;
  double mean_memory = 0;
};

}  // namespace sim::detail::optimizer
