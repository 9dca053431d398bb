#include "packing/presolve/presolve.hpp"
#include "packing/search/greedy.hpp"

namespace sim::detail::solver {

void add_bin_centric(packing::Registry& registry) {
  const auto filling_by = [](FitScore::Measure measure) {
    return presolved([=](const Model& model, Job& job) { return fill_bins(model, {.measure = measure}, job.meter); });
  };
  registry.add("dot-product", "one bin at a time, with the item whose dot product with the room left is largest",
               filling_by(FitScore::DotProduct));
  registry.add("l2", "one bin at a time, with the item that is nearest to the room left",
               filling_by(FitScore::Distance));
}

}  // namespace sim::detail::solver
