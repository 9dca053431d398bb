#pragma once

#include <vector>

#include "sim/packing/solution.hpp"

#include "control/optimizer/plan_binder.hpp"
#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {

/// A packing, translated back into nodes and pods.
struct Assignment {
  std::vector<std::size_t> bin_options;  ///< One for each node that gets a pod.
  /// Each pod with an index into `bin_options`, in an order in which all pass kube-scheduler's filters.
  Placements placements;
};

/// Verifies the bins on a copy of the cluster, since some of the problem's rules only approximate the real ones. A
/// refused pod is left out, and its node is downsized or not launched.
Assignment assign(const PlanningContext& context, const Translation& translation, std::vector<packing::Bin> bins,
                  const Precedence& precedence);

/// The node that launching a bin option produces.
Node node_for(const PlanningContext& context, const BinOptions& bin_options, std::size_t option, Symbol name);

}  // namespace sim::detail::optimizer
