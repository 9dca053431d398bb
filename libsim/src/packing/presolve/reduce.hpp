#pragma once

#include <vector>

#include "packing/model.hpp"

// Steps that make a model smaller and leave its optimum as it is.

namespace sim::detail::solver {

/// Lowers each capacity to what the items could use of it, and drops each type for which a cheaper one can stand in.
Model drop_dominated_types(Model model);

/// Makes one item of those that have the same size and rules.
Model merge_like_items(Model model);

/// The parts that share no type, supply or quota, and so can be solved apart.
std::vector<Model> split_into_components(Model model);

/// For each type, the sets that hold it among those that an item or a quota refers to.
std::vector<BitSet> signatures_of_types(const Model& model);

}  // namespace sim::detail::solver
