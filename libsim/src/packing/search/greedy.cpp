#include "packing/search/greedy.hpp"

#include <cmath>

#include "packing/search/fit.hpp"

namespace sim::detail::solver {
namespace {

Valuation value_items(const Model& model, Meter& meter) {
  Meter allowed = meter.allowance(100 * Meter::steps_per_effort, 0.25);
  return per_type_valuation(model, allowed);
}

void take_from(std::vector<Portion>& stock, const Load& load, Count times) {
  for (const auto& [item, count] : load.portions)
    std::ranges::lower_bound(stock, item, {}, &Portion::item)->count -= count * times;
  std::erase_if(stock, [](const Portion& each) { return each.count == 0; });
}

}  // namespace

std::vector<Portion> stock_of(const Fleet& fleet) {
  std::vector<Portion> stock;
  for (Index item = 0; item < fleet.left.size(); ++item) {
    if (fleet.left[item] > 0) stock.push_back({item, fleet.left[item]});
  }
  return stock;
}

Fleet fill_bins(const Model& model, const FitScore& score, Meter& meter) {
  Fleet fleet(model);
  Filler filler(model);
  TypeRanking ranking(model);
  std::vector<Portion> stock = stock_of(fleet);
  for (const Index item : decreasing(model, Norm::Euclidean)) {
    while (fleet.left[item] > 0 && !meter.late()) {
      const std::optional<Index> type = ranking.best_for(item, fleet.supply);
      if (!type) break;
      Load load(model, *type);
      filler.fill(load, stock, score, meter);
      const Count times = fleet.repeats(model, load);
      fleet.add(model, load, times);
      take_from(stock, load, times);
    }
  }
  finish(model, fleet, meter);
  return fleet;
}

ItemValues::ItemValues(const Model& model, Meter& meter)
    : valuation(value_items(model, meter)), worth(valuation.proof.prices().items) {
  // The program prices only the binding dimensions, but every dimension constrains a real packing.
  const std::vector<double> demand = model.demand();
  std::vector<double> bins(model.dimensions);
  for (std::size_t d = 0; d < bins.size(); ++d) bins[d] = std::pow(demand[d] / model.largest_capacity(d), 2);
  double total = model.worth_at(worth);
  const double blend = model.types.size() == 1 || total == 0 ? 1 : 0.02;
  if (total == 0) total = cost_unit(model);
  const double all_bins = std::max(std::reduce(bins.begin(), bins.end()), 1e-30);
  for (Index item = 0; item < model.item_count(); ++item) {
    double bulk = 1e-9 / static_cast<double>(model.item_count());
    for (std::size_t d = 0; d < bins.size(); ++d)
      bulk += bins[d] / all_bins * static_cast<double>(model.size(item)[d]) / std::max(demand[d], 1.0);
    worth[item] += blend * (bulk * total - worth[item]);
  }
  for (std::size_t i = 0; i < valuation.shares.size(); ++i)
    valuation.shares[i] += blend * (bins[i % bins.size()] / all_bins - valuation.shares[i]);
}

void BinSelector::begin(std::span<const Portion> stock, const std::function<double(Index)>& bias) {
  const double in_stock = worth_of(stock, worth);
  estimates_.clear();
  for (Index type = 0; type < model_.type_count(); ++type) {
    const double price = values_.valuation.proof.prices().break_even(model_.types[type]);
    const double most = values_.valuation.most_worth[type];
    const double factor = bias(type);
    const double ratio = model_.types[type].cost == 0
                             ? std::numeric_limits<double>::infinity()
                             : std::min(most > 0 ? most * 1.02 : in_stock, in_stock) / price * factor;
    estimates_.push_back({ratio, type, factor});
  }
  std::make_heap(estimates_.begin(), estimates_.end());
}

const Load* BinSelector::pick(std::span<const Portion> stock, const RemainingSupply& supply, Cost most, Meter& meter) {
  double best_ratio = 0;
  tried_.clear();
  while (!estimates_.empty() && estimates_.front().ratio > best_ratio) {
    std::pop_heap(estimates_.begin(), estimates_.end());
    Estimate estimate = estimates_.back();
    estimates_.pop_back();
    const Model::Type& type = model_.types[estimate.type];
    if (type.cost > most || !supply.affords(model_, estimate.type)) continue;
    trial_.reset(model_, estimate.type);
    const auto shares =
        std::span(values_.valuation.shares).subspan(estimate.type * model_.dimensions, model_.dimensions);
    filler_.fill(trial_, stock, {.worth = worth, .shares = shares, .evenness = evenness}, meter);
    if (trial_.empty()) continue;
    if (type.cost > 0)
      estimate.ratio =
          worth_of(trial_.portions, worth) / values_.valuation.proof.prices().break_even(type) * estimate.bias;
    tried_.push_back(estimate);
    if (estimate.ratio <= best_ratio) continue;
    best_ratio = estimate.ratio;
    std::swap(best_, trial_);
  }
  for (const Estimate& estimate : tried_) {
    estimates_.push_back(estimate);
    std::push_heap(estimates_.begin(), estimates_.end());
  }
  return best_ratio > 0 ? &best_ : nullptr;
}

void buy_greedily(const Model& model, Fleet& fleet, BinSelector& selector, Meter& meter) {
  std::vector<Portion> stock = stock_of(fleet);
  selector.begin(stock, [](Index) { return 1; });
  while (!stock.empty() && !meter.late()) {
    const Load* load = selector.pick(stock, fleet.supply, packing::max_amount, meter);
    if (load == nullptr) break;
    // Repeat the load only half as often as possible, since the remainder may call for another mix.
    const Count times = std::max<Count>(fleet.repeats(model, *load) / 2, 1);
    fleet.add(model, *load, times);
    take_from(stock, *load, times);
  }
  finish(model, fleet, meter);
}

Fleet greedy_start(const Model& model, const ItemValues& values, Meter& meter) {
  Meter share = meter.part(0.25);
  Fleet fleet = priced_greedy(model, values, model.types.size() > 1 ? 12 : 1, share);
  if (!fleet.is_optimal() && !meter.spent()) fleet.keep_better(fill_bins(model, {}, meter));
  return fleet;
}

Fleet priced_greedy(const Model& model, const ItemValues& values, int passes, Meter& meter, float evenness) {
  constexpr double learning_rate = 0.3;
  BinSelector selector(model, values);
  selector.evenness = evenness;
  Fleet best(model);
  best.lower_bound = values.valuation.proof.bound();
  for (int pass = 0; pass < passes && !best.is_optimal() && (pass == 0 || !meter.spent()); ++pass) {
    Fleet fleet(model);
    buy_greedily(model, fleet, selector, meter);
    // Each item's share of what its bins really cost.
    std::vector<double> paid(model.items.size());
    for (const Load& load : fleet.loads) {
      const double markup = model.types[load.type].cost == 0
                                ? 1
                                : values.valuation.proof.prices().break_even(model.types[load.type]) /
                                      worth_of(load.portions, values.worth);
      for (const auto& [item, count] : load.portions) paid[item] += markup * static_cast<double>(count);
    }
    for (Index item = 0; item < model.item_count(); ++item) {
      const double markup =
          (paid[item] + 2.0 * static_cast<double>(fleet.left[item])) / static_cast<double>(model.items[item].count);
      selector.worth[item] += (values.worth[item] * std::min(markup, 2.0) - selector.worth[item]) * learning_rate;
    }
    best.keep_better(std::move(fleet));
  }
  return best;
}

}  // namespace sim::detail::solver
