#pragma once

#include <vector>

#include "sim/packing/solution.hpp"

#include "control/optimizer/plan_binder.hpp"
#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {

/// A packing in the cluster's terms.
struct Assignment {
  std::vector<std::size_t> bin_options;  ///< One for each node that gets a pod.
  /// Each pod with a place in `bin_options`, in an order in which kube-scheduler's filters pass them all.
  Placements placements;
};

/// Tries the bins out on a copy of the cluster, since some of the problem's rules only approximate the real ones. A pod
/// that is refused is left out, and its node is bought smaller or not at all.
Assignment assign(const PlanningContext& context, const Translation& translation, std::vector<packing::Bin> bins,
                  const Precedence& precedence);

/// The node that a site for sale becomes.
Node node_for(const PlanningContext& context, const BinOptions& bin_options, std::size_t bin_option, Symbol name);

}  // namespace sim::detail::optimizer
