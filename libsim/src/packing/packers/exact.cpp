#include "sim/base/text.hpp"

#include "packing/search/searches.hpp"

namespace sim::detail::solver {

void add_exact(packing::Registry& registry) {
  registry.add(
      "exact", "an exhaustive search, for some dozens of items",
      [](const packing::Problem& problem, packing::Budget budget) {
        if (problem.copies() > most_copies_searched) {
          throw packing::PackerError(fmt::format("exact takes at most {} copies, and this problem has {}; use best",
                                                 most_copies_searched, problem.copies()));
        }
        if (!budget.effort && !budget.seconds) budget.effort = 40 * packing::Budget::default_effort;
        Job job = start_job(problem, budget);
        packing::Solution start = solve(problem, {job.meter.part(0.002), 1, job.seed}, run_portfolio);
        return search_exhaustively(problem, std::move(start), job.meter);
      });
}

}  // namespace sim::detail::solver
