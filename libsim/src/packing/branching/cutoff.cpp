#include "packing/branching/cutoff.hpp"

#include <cmath>

namespace sim::detail::solver {
namespace {

/// Far above the rounding error of the sums here and in the knapsacks. Each term is moved by this share to the safe
/// side.
constexpr double cutoff_margin = 1e-10;

}  // namespace

Cutoff::Cutoff(const ResidualModel& residual, Cost cost)
    : residual_(residual), model_(residual.model()), cost_(cost), least_loads_(model_.types.size()) {
  for (const Model::Type& type : model_.types) grain_ = std::gcd(grain_, type.cost);
  grain_ = std::max<Cost>(grain_, 1);
  allowance_ = std::max<Cost>(cost - 1 - residual.spent(), 0) / grain_ * grain_;
  const Count copies = model_.copies();
  for (Index type = 0; type < model_.type_count(); ++type) {
    const Cost each = model_.types[type].cost;
    const Count most = std::min({copies, residual.range(type).most, each > 0 ? allowance_ / each : copies});
    most_bins_.push_back(model_.affordable(type, model_.supplies, most));
  }
  if (model_.dimensions == 1) find_least_loads();
}

void Cutoff::find_least_loads() {
  double free_room = 0;
  double room_per_cost = 0;
  for (Index type = 0; type < model_.type_count(); ++type) {
    const auto capacity = static_cast<double>(model_.capacity(type)[0]);
    if (model_.types[type].cost == 0) {
      free_room += capacity * static_cast<double>(most_bins_[type]);
    } else if (most_bins_[type] > 0) {
      room_per_cost = std::max(room_per_cost, capacity / static_cast<double>(model_.types[type].cost));
    }
  }
  const double demand = model_.demand()[0];
  for (Index type = 0; type < model_.type_count(); ++type) {
    const double elsewhere = free_room + room_per_cost * static_cast<double>(allowance_ - model_.types[type].cost);
    const double load = std::ceil(demand * (1 - cutoff_margin) - elsewhere * (1 + cutoff_margin));
    least_loads_[type] = static_cast<Amount>(std::clamp(load, 0.0, static_cast<double>(packing::max_amount)));
  }
}

Cost Cutoff::committed() const {
  Cost total = residual_.spent();
  for (Index type = 0; type < model_.type_count() && total < cost_; ++type) {
    const Count least = residual_.range(type).least;
    if (least > most_bins_[type]) return cost_;
    total += least * model_.types[type].cost;
  }
  return std::min(total, cost_);
}

Cost Cutoff::bound_at(const Prices& prices, const std::vector<double>& most_worth) const {
  double total = model_.worth_at(prices.items) * (1 - cutoff_margin);
  for (std::size_t supply = 0; supply < model_.supplies.size(); ++supply)
    total -= prices.supplies[supply] * static_cast<double>(model_.supplies[supply]) * (1 + cutoff_margin);
  // What bins with a cost gain in all is limited both by the number of each type and by the allowance.
  double gain_by_number = 0;
  double gain_per_cost = 0;
  for (Index type = 0; type < model_.type_count(); ++type) {
    if (most_bins_[type] == 0) continue;
    const Model::Type& given = model_.types[type];
    const double gain = most_worth[type] * (1 + cutoff_margin) - prices.break_even(given) * (1 - cutoff_margin);
    if (gain <= 0) {
      total -= gain * static_cast<double>(residual_.range(type).least);
    } else if (given.cost == 0) {
      total -= gain * static_cast<double>(most_bins_[type]);
    } else {
      gain_by_number += gain * static_cast<double>(most_bins_[type]);
      gain_per_cost = std::max(gain_per_cost, gain / static_cast<double>(given.cost));
    }
  }
  return round_up(total - std::min(gain_by_number, gain_per_cost * static_cast<double>(allowance_)));
}

double Cutoff::harmless_gain(double rest) const {
  const auto below = static_cast<double>(round_up(rest) - residual_.spent() - grain_);
  return std::max(rest - below, 0.0) / 2 / static_cast<double>(allowance_ + grain_);
}

Cost Cutoff::round_up(double rest) const {
  if (!(rest > 0)) return std::min(residual_.spent(), cost_);
  if (rest > static_cast<double>(cost_)) return cost_;
  const auto grains = static_cast<Cost>(std::ceil(rest / static_cast<double>(grain_)));
  return residual_.spent() + std::min(grains * grain_, cost_ - residual_.spent());
}

}  // namespace sim::detail::solver
