#include <array>

#include "packing/bounds/quick_bounds.hpp"
#include "packing/bounds/supply_rows.hpp"

namespace sim::detail::solver {

Proof pooled_proof(const Model& model, Meter& meter) {
  const std::vector<double> demand = model.demand();
  const Count copies = model.copies();
  const double unit = cost_unit(model);
  // Each dimension is measured in average copies, and may fall short at a penalty.
  const auto scale = [&](std::size_t d) { return demand[d] > 0 ? static_cast<double>(copies) / demand[d] : 0; };
  LinearProgram program;
  for (std::size_t d = 0; d < model.dimensions; ++d) {
    const std::array shortfall{LinearProgram::Entry{program.add_row(demand[d] * scale(d)), 1}};
    program.add_column(absence_penalty(model), shortfall);
  }
  const SupplyRows supplies(model, program, SupplyRows::Shared);
  for (Index type = 0; type < model.type_count(); ++type) {
    std::vector<LinearProgram::Entry> entries = supplies.entries_of(type);
    for (std::size_t d = 0; d < model.dimensions; ++d)
      entries.push_back({static_cast<int>(d), static_cast<double>(model.capacity(type)[d]) * scale(d)});
    program.add_column(static_cast<double>(model.types[type].cost) / unit, entries,
                       static_cast<double>(model.affordable(type, model.supplies, copies)));
  }
  program.solve(meter);

  const auto worth = [&](Vector amounts) {
    double total = 0;
    for (std::size_t d = 0; d < amounts.size(); ++d)
      total += program.dual(static_cast<int>(d)) * scale(d) * static_cast<double>(amounts[d]);
    return total * unit;
  };
  Prices prices{.supplies = supplies.prices()};
  std::vector<double> most_worth;
  for (Index item = 0; item < model.item_count(); ++item) prices.items.push_back(worth(model.size(item)));
  for (Index type = 0; type < model.type_count(); ++type) most_worth.push_back(worth(model.capacity(type)));
  return {model, std::move(prices), most_worth};
}

}  // namespace sim::detail::solver
