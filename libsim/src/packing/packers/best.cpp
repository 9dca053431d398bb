#include "packing/fleet_search/fleet_search.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

/// With more copies, local search gains more from the same budget than the fleet search does.
constexpr Count most_copies_packed_by_fleets = 200;

packing::Solution run_searches(const packing::Problem& problem, Job job) {
  if (problem.copies() > copies_worth_searching) return solve(problem, job, run_portfolio);
  // The portfolio soon solves a small problem, but only an exhaustive search proves it, and tries all zones.
  packing::Solution found = solve(problem, {job.meter.part(0.3), job.threads, job.seed}, run_portfolio);
  return search_exhaustively(problem, std::move(found), job.meter);
}

}  // namespace

void add_best(packing::Registry& registry) {
  registry.add("best", "a portfolio of the others, on all threads",
               [](const packing::Problem& problem, const packing::Budget& budget) {
                 Job job = start_job(problem, budget);
                 if (problem.copies() > most_copies_packed_by_fleets || !suits_fleet_search(problem))
                   return run_searches(problem, job);
                 packing::Solution found = run_searches(problem, {job.meter.part(0.35), job.threads, job.seed});
                 return search_fleets(problem, std::move(found), job.meter);
               });
}

}  // namespace sim::detail::solver
