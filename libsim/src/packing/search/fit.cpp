#include "packing/search/fit.hpp"

namespace sim::detail::solver {
namespace {

/// The weight of one unit of each dimension: the bins that its demand would fill, divided by the largest capacity.
std::vector<double> scarcities(const Model& model) {
  std::vector<double> weights = model.demand();
  for (std::size_t d = 0; d < weights.size(); ++d) weights[d] /= model.largest_capacity(d) * model.largest_capacity(d);
  return weights;
}

double magnitude(Vector amounts, const std::vector<double>& weights, Norm norm) {
  double total = 0;
  for (std::size_t d = 0; d < amounts.size(); ++d) {
    const double part = weights[d] * static_cast<double>(amounts[d]);
    total = norm == Norm::Largest ? std::max(total, part) : total + (norm == Norm::Sum ? part : part * part);
  }
  return total;
}

class Fitter {
 public:
  Fitter(const Model& model, Fleet& fleet, Fit fit)
      : model_(model), fleet_(fleet), fit_(fit), weights_(scarcities(model)) {}

  /// Tries the bins from `first` on.
  void into_open_bins(Index item, std::size_t first) {
    candidates_.clear();
    const Vector size = model_.size(item);
    for (std::size_t i = first; i < fleet_.loads.size() && fleet_.left[item] > 0; ++i) {
      Load& load = fleet_.loads[i];
      if (!fits(size, load.room.data())) continue;
      const Count room = load.room_for(model_, item, fleet_.left[item]);
      if (room > 0 && fit_ == Fit::First) fleet_.put(model_, load, item, room);
      if (room > 0 && fit_ != Fit::First) candidates_.push_back(rank(i));
    }
    std::ranges::make_heap(candidates_, std::greater{});
    while (!candidates_.empty() && fleet_.left[item] > 0) {
      std::ranges::pop_heap(candidates_, std::greater{});
      const std::size_t i = candidates_.back().second;
      candidates_.pop_back();
      Load& load = fleet_.loads[i];
      const Count room = load.room_for(model_, item, fleet_.left[item]);
      // The fullest bin stays the fullest, but the emptiest may not stay the emptiest.
      fleet_.put(model_, load, item, fit_ == Fit::Best ? room : 1);
      if (fit_ == Fit::Best || room == 1) continue;
      candidates_.push_back(rank(i));
      std::ranges::push_heap(candidates_, std::greater{});
    }
  }

 private:
  [[nodiscard]] std::pair<double, std::size_t> rank(std::size_t load) const {
    const double room = magnitude(fleet_.loads[load].room, weights_, Norm::Sum);
    return {fit_ == Fit::Best ? room : -room, load};
  }

  const Model& model_;
  Fleet& fleet_;
  Fit fit_;
  std::vector<double> weights_;
  std::vector<std::pair<double, std::size_t>> candidates_;
};

}  // namespace

std::vector<Index> decreasing(const Model& model, Norm norm) {
  const std::vector<double> weights = scarcities(model);
  std::vector<Index> order = indexes(model.item_count());
  const auto sizes = map_to_vector(order, [&](Index item) { return magnitude(model.size(item), weights, norm); });
  std::ranges::stable_sort(order, std::greater{}, [&](Index item) { return sizes[item]; });
  return order;
}

TypeRanking::TypeRanking(const Model& model) : model_(model), order_(indexes(model.type_count())) {
  const std::vector<double> demand = model.demand();
  const auto totals = map_to_vector(order_, [&](Index type) {
    double bins = 1;
    for (std::size_t d = 0; d < demand.size(); ++d) {
      // A dimension that the type lacks is ignored, since the items that need it will use other types.
      if (model.capacity(type)[d] > 0) bins = std::max(bins, demand[d] / static_cast<double>(model.capacity(type)[d]));
    }
    return std::pair(bins * static_cast<double>(model.types[type].cost), bins);
  });
  std::ranges::stable_sort(order_, {}, [&](Index type) { return totals[type]; });
}

std::optional<Index> TypeRanking::best_for(Index item, const RemainingSupply& supply) {
  for (const Index type : order_) {
    if (!model_.takes(type, item) || !supply.affords(model_, type)) continue;
    scratch_.reset(model_, type);
    if (scratch_.allowed_by_marks(model_, item, 1) > 0) return type;
  }
  return std::nullopt;
}

void fit_items(const Model& model, Fleet& fleet, const std::vector<Index>& order, Fit fit, Meter& meter) {
  constexpr std::size_t hurried_window = 8;
  Fitter fitter(model, fleet, fit);
  TypeRanking ranking(model);
  for (const Index item : order) {
    if (fleet.left[item] == 0) continue;
    const std::size_t bins = fleet.loads.size();
    const std::size_t first = bins > 64 * hurried_window && meter.late() ? bins - hurried_window : 0;
    fitter.into_open_bins(item, first);
    meter.charge(100 + 4 * (bins - first));
    while (fleet.left[item] > 0) {
      const std::optional<Index> type = ranking.best_for(item, fleet.supply);
      if (!type) break;
      Load& load = fleet.open(model, *type);
      fleet.put(model, load, item, load.room_for(model, item, fleet.left[item]));
    }
  }
}

}  // namespace sim::detail::solver
