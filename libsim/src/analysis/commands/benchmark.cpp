#include "sim/analysis/benchmark.hpp"

#include "sim/base/stopwatch.hpp"
#include "sim/packing/bounds.hpp"

namespace sim {
namespace {

/// The lower bound gets a twentieth of the budget, or a small fixed effort if there is no budget.
packing::Cost bound_within(const packing::Problem& problem, const packing::Budget& budget) {
  constexpr int share = 20;
  packing::Budget own{.stop = budget.stop};
  if (budget.seconds) own.seconds = *budget.seconds / share;
  if (budget.effort || !budget.seconds) own.effort = std::max<std::int64_t>(budget.effort.value_or(0) / share, 4);
  return packing::lower_bounds(problem, own).best();
}

packing::Problem without(packing::Problem problem, const std::vector<std::size_t>& copies) {
  for (const std::size_t item : copies) --problem.items[item].count;
  problem.zone_quotas.clear();  // they may ask for more copies than remain
  return problem;
}

}  // namespace

PackingReport benchmark_packers(std::vector<PackingInstance> instances,
                                const std::vector<packing::NamedPacker>& packers, const packing::Budget& budget,
                                const PackingProgress& progress) {
  PackingReport report{.instances = std::move(instances)};
  for (std::size_t i = 0; i < report.instances.size(); ++i) {
    const packing::Problem& problem = report.instances[i].problem;
    const detail::Stopwatch bounding;
    packing::Cost bound = bound_within(problem, budget);
    packing::Budget rest = budget;
    if (budget.seconds) rest.seconds = std::max(*budget.seconds - bounding.seconds(), 0.0);

    for (const packing::NamedPacker& packer : packers) {
      if (progress) progress(report.instances[i], packer, report.runs.size());
      PackingRun& run = report.runs.emplace_back(PackingRun{.instance = i, .packer = packer.name});
      const detail::Stopwatch running;
      try {
        run.solution = packing::pack(problem, packer, rest);
      } catch (const packing::PackerError& error) {
        run.error = error.what();
      }
      run.seconds = running.seconds();
      bound = std::max(bound, run.solution.lower_bound);
    }
    for (std::size_t r = i * packers.size(); r < report.runs.size(); ++r) {
      packing::Solution& solution = report.runs[r].solution;
      solution.lower_bound =
          solution.unplaced.empty() ? bound : bound_within(without(problem, solution.unplaced), budget);
    }
  }
  return report;
}

}  // namespace sim
