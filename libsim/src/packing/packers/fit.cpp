#include "packing/search/fit.hpp"

#include "packing/presolve/presolve.hpp"

namespace sim::detail::solver {

void add_fit(packing::Registry& registry) {
  const auto add = [&](const std::string& name, const std::string& summary, Fit fit, std::optional<Norm> norm) {
    const auto algorithm = [=](const Model& model, Job& job) {
      Fleet fleet(model);
      fit_items(model, fleet, norm ? decreasing(model, *norm) : indexes(model.item_count()), fit, job.meter);
      fleet.shrink(model);
      return fleet;
    };
    registry.add(name, summary, presolved(algorithm, norm ? ItemOrder::Free : ItemOrder::AsGiven));
  };
  for (const auto& [fit, name, bin] :
       {std::tuple(Fit::First, "first-fit", "first"), std::tuple(Fit::Best, "best-fit", "fullest"),
        std::tuple(Fit::Worst, "worst-fit", "emptiest")}) {
    add(name, std::string("each item in turn, into the ") + bin + " bin that takes it", fit, std::nullopt);
    add(name + std::string("-decreasing"), "the same, largest first by Euclidean norm", fit, Norm::Euclidean);
    add(name + std::string("-decreasing-sum"), "the same, by the sum of the dimensions", fit, Norm::Sum);
    add(name + std::string("-decreasing-max"), "the same, by the largest dimension", fit, Norm::Largest);
  }
}

}  // namespace sim::detail::solver
