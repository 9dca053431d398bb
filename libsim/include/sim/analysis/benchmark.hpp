#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/packing/packer.hpp"

namespace sim {

struct PackingInstance {
  std::string name;
  packing::Problem problem;
  std::optional<packing::Cost> best_known;
};

/// What one packer made of one instance.
struct PackingRun {
  std::size_t instance = 0;
  std::string packer;
  packing::Solution solution;        ///< Its bound is the best that anything proved, for the copies that it places.
  std::optional<std::string> error;  ///< Why there is no solution.
  double seconds = 0;                ///< Includes checking the solution, but not finding the bound.
};

struct PackingReport {
  std::vector<PackingInstance> instances;
  std::vector<PackingRun> runs;  ///< Instance after instance, each with the packers in their order.
  std::vector<std::string> warnings;
};

/// Called before each run starts, with the number of runs that are done.
using PackingProgress = std::function<void(const PackingInstance&, const packing::NamedPacker&, std::size_t done)>;

/// Runs every packer on every instance, one run at a time. The budget is for each run, and includes the instance's
/// bound. A packer that fails costs only its own run.
PackingReport benchmark_packers(std::vector<PackingInstance> instances,
                                const std::vector<packing::NamedPacker>& packers, const packing::Budget& budget = {},
                                const PackingProgress& progress = {});

}  // namespace sim
