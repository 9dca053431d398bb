#include "packing/search/searches.hpp"

namespace sim::detail::solver {

void add_column_generation(packing::Registry& registry) {
  registry.add("column-generation", "solves the linear program over whole bins, and dives to a packing",
               presolved([](const Model& model, Job& job) {
                 const ItemValues values(model, job.meter);
                 return dive(model, values, greedy_start(model, values, job.meter), job.meter);
               }));
}

}  // namespace sim::detail::solver
