#pragma once

#include "packing/fleet.hpp"
#include "packing/meter.hpp"

namespace sim::detail::solver {

struct Job {
  Meter meter;
  unsigned threads = 1;
  std::uint64_t seed = 0;
};

/// An algorithm is given a model that is connected, and has no zone quotas.
using Algorithm = std::function<Fleet(const Model&, Job&)>;

enum class ItemOrder : std::uint8_t { Free, AsGiven };

/// Reduces a problem, assigns its zones, runs the algorithm on each component, and joins the answers.
packing::Solution solve(const packing::Problem& problem, Job job, const Algorithm& algorithm,
                        ItemOrder order = ItemOrder::Free);

Job start_job(const packing::Problem& problem, packing::Budget budget);

/// Makes a `Packer` of an algorithm.
inline auto presolved(Algorithm algorithm, ItemOrder order = ItemOrder::Free) {
  return [algorithm = std::move(algorithm), order](const packing::Problem& problem, const packing::Budget& budget) {
    return solve(problem, start_job(problem, budget), algorithm, order);
  };
}

/// Translates a fleet back to the problem's types and items.
std::vector<packing::Bin> to_bins(const Model& model, const Fleet& fleet);

// reduce.cpp: steps that make a model smaller and leave its optimum as it is.
/// Lowers each capacity to what the items could use, and drops each type that a cheaper or equal one dominates.
Model drop_dominated_types(Model model);

/// Merges the items that have the same size and rules.
Model merge_like_items(Model model);

/// The parts that share no type, supply or quota, and so can be solved apart.
std::vector<Model> split_into_components(Model model);

}  // namespace sim::detail::solver
