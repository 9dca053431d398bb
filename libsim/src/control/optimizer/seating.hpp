#pragma once

#include <vector>

#include "sim/packing/solution.hpp"

#include "control/optimizer/translation.hpp"
#include "control/optimizer/usher.hpp"

namespace sim::detail::optimizer {

/// A packing in the cluster's terms.
struct Seating {
  std::vector<std::size_t> sites;  ///< One for each node that gets a pod.
  /// Each pod with a place in `sites`, in an order in which kube-scheduler's filters pass them all.
  Seats seats;
};

/// Tries the bins out on a copy of the cluster, since some of the problem's rules only approximate the real ones. A pod
/// that is refused is left out, and its node is bought smaller or not at all.
Seating seat(const Setting& setting, const Translation& translation, std::vector<packing::Bin> bins,
             const Precedence& precedence);

/// The node that a site for sale becomes.
Node node_for(const Setting& setting, const Sites& sites, std::size_t site, Symbol name);

}  // namespace sim::detail::optimizer
