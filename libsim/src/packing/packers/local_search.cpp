#include "packing/search/searches.hpp"

namespace sim::detail::solver {

void add_local_search(packing::Registry& registry) {
  registry.add("local-search", "improves a greedy packing for as long as it may: empty, swap, merge, split, retype",
               presolved([](const Model& model, Job& job) {
                 const ItemValues values(model, job.meter);
                 Fleet fleet = greedy_start(model, values, job.meter);
                 search_locally(model, values, fleet, job.seed, job.meter);
                 return fleet;
               }));
}

}  // namespace sim::detail::solver
