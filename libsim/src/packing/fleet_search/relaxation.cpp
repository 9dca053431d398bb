#include "packing/fleet_search/relaxation.hpp"

#include <cmath>

namespace sim::detail::solver {
namespace {

/// Clp's tolerances are absolute, and a proof must tell apart costs that differ by a millionth. So the program's costs
/// are scaled to make an optimum about this large.
constexpr double scaled_optimum = 1000;
/// What a row that falls short by one costs, and the least gain that is worth a column, in scaled costs.
constexpr double shortfall_penalty = 20 * scaled_optimum;
constexpr double least_profit = 2e-7;

bool is_in_stock(const Load& pattern, const Fleet& bought) {
  return std::ranges::all_of(pattern.portions,
                             [&](const Portion& each) { return each.count <= bought.left[each.item]; });
}

}  // namespace

Relaxation::Relaxation(const Model& model, double likely_cost)
    : model_(model),
      scale_(likely_cost / scaled_optimum),
      supply_rows_(model.supplies.size()),
      first_limit_row_(model.items.size()),
      knapsack_(model),
      recent_(model.types.size()),
      order_(indexes(model.type_count())),
      worth_(model.items.size()),
      losses_(model.types.size()) {
  for (const Model::Type& type : model.types) {
    grain_ = std::gcd(grain_, type.cost);
    for (const auto& [supply, amount] : type.uses) {
      SupplyRow& own = supply_rows_[supply];
      if (own.row == 0) own.row = static_cast<int>(first_limit_row_++);
      own.unit = std::max(own.unit, static_cast<double>(amount));
    }
  }
}

void Relaxation::solve(Subproblem& subproblem, const Fleet& bought, Cost cutoff, Meter& meter) {
  subproblem.types = subproblem.types.where([&](std::size_t type) {
    return model_.types[type].cost < cutoff - bought.supply.spent &&
           bought.supply.affords(model_, static_cast<Index>(type));
  });
  set_up(subproblem, bought);
  meter.charge(2000 + 10 * model_.types.size());
  const auto is_settled = [&] {
    const double cost = static_cast<double>(bought.supply.spent) + program_->objective() * scale_;
    return subproblem.bound >= cutoff || meter.spent() || round_up(cost) <= subproblem.bound;
  };
  constexpr int most_rounds = 400;
  program_->solve(meter);
  for (int round = 0; round < most_rounds && !is_settled(); ++round) {
    if (!add_known_patterns(subproblem, bought, meter) && !add_new_patterns(subproblem, bought, cutoff, meter)) break;
    program_->solve(meter);
  }
  subproblem.basis.clear();
  for (const auto& [column, pattern] : columns_) {
    if (program_->is_basic(column)) subproblem.basis.push_back({pattern, program_->value(column)});
  }
  subproblem.tight_rows.clear();
  for (int row = 0; row < program_->row_count(); ++row) {
    if (program_->is_tight(row)) subproblem.tight_rows.push_back(row);
  }
  subproblem.item_prices.resize(model_.items.size());
  for (Index item = 0; item < model_.item_count(); ++item) subproblem.item_prices[item] = program_->dual(item) * scale_;
}

void Relaxation::set_up(const Subproblem& subproblem, const Fleet& bought) {
  least_.assign(bought.left.begin(), bought.left.end());
  least_.resize(first_limit_row_);
  for (std::size_t supply = 0; supply < supply_rows_.size(); ++supply) {
    const auto [row, unit] = supply_rows_[supply];
    if (row != 0) least_[row] = -static_cast<double>(bought.supply.left[supply]) / unit;
  }
  for (const auto& limit : subproblem.limits) {
    const Count reached = sum_of(bought.loads, [&](const Load& load) { return limit->count_in(load); });
    least_.push_back(static_cast<double>(limit->sense * (limit->count - reached)));
  }
  program_.emplace();
  for (const double least : least_) {
    const int row = program_->add_row(least);
    program_->add_column(shortfall_penalty, std::array{LinearProgram::Entry{row, 1}});
  }
  columns_.clear();
  for (const Subproblem::Use& use : subproblem.basis) {
    if (is_in_stock(*use.pattern, bought)) add_column(*use.pattern, subproblem);
  }
  program_->start_from(map_to_vector(columns_, &Column::index), subproblem.tight_rows);
}

void Relaxation::add_column(const Load& pattern, const Subproblem& subproblem) {
  entries_.clear();
  for (const auto& [item, count] : pattern.portions)
    entries_.push_back({static_cast<int>(item), static_cast<double>(count)});
  for (const auto& [supply, amount] : model_.types[pattern.type].uses)
    entries_.push_back({supply_rows_[supply].row, -static_cast<double>(amount) / supply_rows_[supply].unit});
  for (std::size_t i = 0; i < subproblem.limits.size(); ++i) {
    const CountLimit& limit = *subproblem.limits[i];
    if (const Count count = limit.count_in(pattern); count > 0)
      entries_.push_back({static_cast<int>(first_limit_row_ + i), static_cast<double>(limit.sense * count)});
  }
  const double cost = static_cast<double>(model_.types[pattern.type].cost) / scale_;
  columns_.push_back({program_->add_column(cost, entries_), &pattern});
}

double Relaxation::price(Index type, const Subproblem& subproblem) {
  for (Index item = 0; item < model_.item_count(); ++item) worth_[item] = program_->dual(item);
  double break_even = static_cast<double>(model_.types[type].cost) / scale_;
  for (const auto& [supply, amount] : model_.types[type].uses)
    break_even += program_->dual(supply_rows_[supply].row) * static_cast<double>(amount) / supply_rows_[supply].unit;
  for (std::size_t i = 0; i < subproblem.limits.size(); ++i) {
    const CountLimit& limit = *subproblem.limits[i];
    const double reward = static_cast<double>(limit.sense) * program_->dual(static_cast<int>(first_limit_row_ + i));
    if (reward == 0 || !limit.types.contains(type)) continue;
    if (limit.items.empty()) break_even -= reward;
    for (const Index item : limit.items) worth_[item] += reward;
  }
  return break_even;
}

bool Relaxation::add_known_patterns(const Subproblem& subproblem, const Fleet& bought, Meter& meter) {
  const std::size_t before = columns_.size();
  subproblem.types.for_each([&](std::size_t type) {
    if (recent_[type].empty()) return;
    meter.charge(least_.size() + 8 * recent_[type].size());
    double most = price(static_cast<Index>(type), subproblem) + least_profit;
    const Load* best = nullptr;
    for (const Load* pattern : recent_[type]) {
      const double worth = worth_of(pattern->portions, worth_);
      if (worth > most && is_in_stock(*pattern, bought)) std::tie(most, best) = std::pair(worth, pattern);
    }
    if (best != nullptr) add_column(*best, subproblem);
  });
  return columns_.size() > before;
}

bool Relaxation::add_new_patterns(Subproblem& subproblem, const Fleet& bought, Cost cutoff, Meter& meter) {
  constexpr std::size_t enough_types = 4;
  constexpr double steps_for_a_type = 2e6;
  std::size_t profitable = 0;
  for (auto next = order_.begin(); next != order_.end(); ++next) {
    const Index type = *next;
    if (!subproblem.types.contains(type)) continue;
    if (profitable == enough_types || meter.spent()) return profitable > 0;
    const double break_even = price(type, subproblem);
    const double bar = std::max(break_even + least_profit, 0.0);
    Knapsack::Result found =
        knapsack_.search(type, worth_, bought.left, bar, std::min(steps_for_a_type, meter.left()), meter);
    losses_[type] = break_even - found.most_possible;
    if (found.loads.empty() && break_even < -least_profit) found.loads.emplace_back(model_, type);
    if (found.loads.empty()) continue;
    for (Load& load : found.loads) add_column(remember(std::move(load)), subproblem);
    ++profitable;
    std::rotate(order_.begin(), next, next + 1);
  }
  prove(subproblem, bought, cutoff);
  return profitable > 0;
}

/// At any prices, a packing costs at least what the rows ask for, plus the loss of each of its bins. A free bin's gain
/// is counted for all the bins of its type, and a priced bin gains at most `overrun` times its cost.
void Relaxation::prove(Subproblem& subproblem, const Fleet& bought, Cost cutoff) const {
  double asked = 0;
  double magnitude = 0;
  for (int row = 0; row < program_->row_count(); ++row) {
    asked += program_->dual(row) * least_[row];
    magnitude += program_->dual(row) * (std::abs(least_[row]) + static_cast<double>(bought.unplaced));
  }
  asked -= 1e-11 * magnitude;  // far above the rounding error of these sums, and of the losses
  double overrun = 0;
  subproblem.types.for_each([&](std::size_t type) {
    const double gain = std::max(-losses_[type], 0.0);
    if (const Cost cost = model_.types[type].cost; cost > 0) {
      overrun = std::max(overrun, gain * scale_ / static_cast<double>(cost));
    } else {
      asked -=
          gain * static_cast<double>(model_.affordable(static_cast<Index>(type), bought.supply.left, bought.unplaced));
    }
  });
  const auto cost_with = [&](double loss) { return (asked + loss) * scale_ / (1 + overrun) * (1 - 1e-11); };
  subproblem.value = std::max(subproblem.value, static_cast<double>(bought.supply.spent) + cost_with(0));
  subproblem.bound = std::max(subproblem.bound, bought.supply.spent + round_up(cost_with(0)));
  subproblem.types = subproblem.types.where(
      [&](std::size_t type) { return bought.supply.spent + round_up(cost_with(losses_[type])) < cutoff; });
}

const Load& Relaxation::remember(Load pattern) {
  constexpr std::size_t most_recent = 32;
  std::ranges::sort(pattern.portions);
  std::pair key(pattern.type, pattern.portions);
  const Load& kept = patterns_.try_emplace(std::move(key), std::move(pattern)).first->second;
  std::deque<const Load*>& recent = recent_[kept.type];
  recent.push_back(&kept);
  if (recent.size() > most_recent) recent.pop_front();
  return kept;
}

/// Every packing costs a multiple of `grain_`.
Cost Relaxation::round_up(double cost) const {
  if (grain_ == 0 || !(cost > 0)) return 0;
  const double most = packing::max_amount / 2.0;
  return static_cast<Cost>(std::ceil(std::min(cost, most) / static_cast<double>(grain_))) * grain_;
}

}  // namespace sim::detail::solver
