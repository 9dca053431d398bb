#pragma once

#include <vector>

#include "packing/model.hpp"

// Steps that make a model smaller and leave its optimum as it is.

namespace sim::detail::solver {

/// Lowers each capacity to what the items could use, and drops each type that a cheaper or equal one dominates.
Model drop_dominated_types(Model model);

/// Merges the items that have the same size and rules.
Model merge_like_items(Model model);

/// The parts that share no type, supply or quota, and so can be solved apart.
std::vector<Model> split_into_components(Model model);

/// For each type, which of the sets in use by items and quotas contain it.
std::vector<BitSet> signatures_of_types(const Model& model);

}  // namespace sim::detail::solver
