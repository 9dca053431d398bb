#include "packing/presolve/presolve.hpp"
#include "packing/search/greedy.hpp"

namespace sim::detail::solver {

void add_priced_greedy(packing::Registry& registry) {
  registry.add("priced-greedy", "fills a bin of each type, and buys the one that is worth most for its price",
               presolved([](const Model& model, Job& job) {
                 constexpr int passes = 12;
                 return priced_greedy(model, ItemValues(model, job.meter), passes, job.meter);
               }));
}

}  // namespace sim::detail::solver
