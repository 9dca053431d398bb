#include "packing/bounds/quick_bounds.hpp"
#include "packing/search/fit.hpp"

namespace sim::detail::solver {

Proof clique_bound(const Model& model, Meter& meter) {
  Load load;
  const auto can_share = [&](Index item, Index other) {
    for (Index type = model.type_count(); type-- > 0;) {
      meter.charge(20);
      if (!model.takes(type, item) || !model.takes(type, other)) continue;
      load.reset(model, type);
      load.add(model, item, 1);
      if (load.room_for(model, other, 1) > 0) return true;
    }
    return false;
  };

  std::vector<Index> clique;
  Prices prices{std::vector<double>(model.items.size()), std::vector<double>(model.supplies.size())};
  std::vector<double> most_worth(model.types.size());
  for (const Index item : decreasing(model, Norm::Euclidean)) {
    if (meter.spent()) break;
    if (model.items[item].count > 1 && can_share(item, item)) continue;
    if (std::any_of(clique.rbegin(), clique.rend(), [&](Index other) { return can_share(item, other); })) continue;
    clique.push_back(item);
    double& price = prices.items[item];
    for (Index type = 0; type < model.type_count() && price == 0; ++type) {
      if (model.takes(type, item)) price = static_cast<double>(model.types[type].cost);
    }
    for (Index type = 0; type < model.type_count(); ++type) {
      if (model.takes(type, item)) most_worth[type] = std::max(most_worth[type], price);
    }
  }
  return {model, std::move(prices), most_worth};
}

}  // namespace sim::detail::solver
