#include "packing/search/searches.hpp"

namespace sim::detail::solver {

void add_branch_and_price(packing::Registry& registry) {
  registry.add("branch-and-price", "branches on the linear program over whole bins, until it proves an optimum",
               presolved([](const Model& model, Job& job) {
                 const ItemValues values(model, job.meter);
                 return branch_and_price(model, greedy_start(model, values, job.meter), {}, job.seed, job.meter);
               }));
}

}  // namespace sim::detail::solver
