#include "packing/search/squeeze.hpp"

#include <limits>

namespace sim::detail::solver {

bool Squeezer::run(double patience, Meter& meter) {
  weights_ = worth_;
  meter.charge(weights_.size());
  double least = worth_of(draft_.pool, worth_);
  for (double idle = 0; !draft_.pool.empty();) {
    if (idle > patience || draft_.loads().empty() || meter.spent()) return false;
    steps_ = 100;
    step();
    for (int i = 0; i < 4; ++i) shuffle();
    meter.charge(steps_);
    idle += steps_;
    if (const double worth = worth_of(draft_.pool, worth_); worth < least * (1 - 1e-9))
      std::tie(least, idle) = std::pair(worth, 0);
  }
  return true;
}

void Squeezer::step() {
  constexpr std::size_t window = 256;  // bins to look at
  const Index item = draft_.pool[random_.below(draft_.pool.size())].item;
  const std::size_t bins = draft_.loads().size();
  Exchange best{.weight = weights_[item]};
  const double limit = best.weight;
  for (std::size_t seen = 0, bin = random_.below(bins); seen < std::min(bins, window) && best.weight > 0; ++seen) {
    look_at(bin, item, best);
    if (++bin == bins) bin = 0;
  }
  if (best.weight > 0) weights_[item] += worth_[item] / 20;
  if (best.weight == limit) return;
  for (const auto& [other, count] : best.out) {
    if (count > 0) draft_.move(best.bin, other, -count);
  }
  draft_.move(best.bin, item, 1);
  top_up(best.bin);
}

void Squeezer::top_up(std::size_t bin) {
  while (true) {
    const Portion* heaviest = nullptr;
    for (const Portion& each : draft_.pool) {
      if ((heaviest == nullptr || weights_[each.item] > weights_[heaviest->item]) &&
          draft_.loads()[bin].room_for(model_, each.item, 1) > 0)
        heaviest = &each;
    }
    steps_ += 6.0 * static_cast<double>(draft_.pool.size());
    if (heaviest == nullptr) return;
    draft_.move(bin, heaviest->item, 1);
  }
}

void Squeezer::look_at(std::size_t bin, Index item, Exchange& best) {
  const Load& load = draft_.loads()[bin];
  steps_ += 10;
  if (!model_.allows(load.type, item)) return;
  const Vector size = model_.size(item);
  if (fits(size, load.room.data()) && load.welcomes(model_, item, 1) > 0) {
    best = {.bin = bin};
    return;
  }
  for (std::size_t d = 0; d < size.size(); ++d) deficit_[d] = size[d] - load.room[d];
  look_for_ejection({.bin = bin}, 0, 0, item, best);
}

void Squeezer::look_for_ejection(const Exchange& partial, std::size_t depth, std::size_t first, Index item,
                                 Exchange& best) {
  const std::vector<Portion>& portions = draft_.loads()[partial.bin].portions;
  const std::size_t dimensions = model_.dimensions;
  const std::size_t most_swapped = portions.size() <= 6 ? 3 : portions.size() <= 24 ? 2 : 1;
  steps_ += 2.0 * static_cast<double>(portions.size() - first);
  for (std::size_t i = first; i < portions.size(); ++i) {
    const auto [other, count] = portions[i];
    if (partial.weight + weights_[other] >= best.weight || other == item) continue;
    const Vector size = model_.size(other);
    Exchange longer = partial;
    Count taken = 0;
    while (taken < count && (longer.weight += weights_[other]) < best.weight) {
      longer.out[depth] = {other, ++taken};
      Amount signs = -1;
      for (std::size_t d = 0; d < dimensions; ++d) signs &= (deficit_[d] -= size[d]) - 1;
      steps_ += 12;
      if (signs < 0 && admits_after(longer, item)) {
        best = longer;
      } else if (depth + 1 < most_swapped && taken <= 2) {
        look_for_ejection(longer, depth + 1, i + 1, item, best);
      }
    }
    for (std::size_t d = 0; d < dimensions; ++d) deficit_[d] += size[d] * taken;
  }
}

bool Squeezer::admits_after(const Exchange& exchange, Index item) {
  if (model_.items[item].rules.tolerates.empty()) return true;
  scratch_ = draft_.loads()[exchange.bin];
  steps_ += 100;
  for (const auto& [other, count] : exchange.out) {
    if (count > 0) scratch_.add(model_, other, -count);
  }
  return scratch_.welcomes(model_, item, 1) > 0;
}

/// Moves or swaps copies between two bins at random, which opens new gaps.
void Squeezer::shuffle() {
  const std::vector<Load>& loads = draft_.loads();
  const std::size_t from = random_.below(loads.size());
  const std::size_t to = random_.below(loads.size());
  steps_ += 30;
  if (from == to || loads[from].empty()) return;
  const std::size_t dimensions = model_.dimensions;
  const Load& a = loads[from];
  const Load& b = loads[to];
  const Index item = a.portions[random_.below(a.portions.size())].item;
  if (!model_.allows(b.type, item)) return;
  const Vector size = model_.size(item);
  const auto concentrates = [&](const Amount* other) {
    double gain = 0;
    for (std::size_t d = 0; d < dimensions; ++d) {
      const double moved = static_cast<double>(size[d] - (other != nullptr ? other[d] : 0));
      const double scale =
          static_cast<double>(std::max<Amount>(std::max(model_.capacity(a.type)[d], model_.capacity(b.type)[d]), 1));
      gain += moved * (moved + static_cast<double>(a.room[d] - b.room[d])) / (scale * scale);
    }
    return gain > 0;
  };
  if (b.room_for(model_, item, 1) > 0 && concentrates(nullptr)) return draft_.shift(from, to, item);
  steps_ += 8.0 * static_cast<double>(b.portions.size());
  for (const Portion& each : b.portions) {
    const Index other = each.item;
    const Vector other_size = model_.size(other);
    Amount signs = 0;
    for (std::size_t d = 0; d < dimensions; ++d) {
      const Amount moved = size[d] - other_size[d];
      signs |= (b.room[d] - moved) | (a.room[d] + moved);
    }
    if (signs < 0 || other == item || !model_.allows(a.type, other) || !concentrates(other_size.data())) continue;
    if (!admits_after({to, {Portion{other, 1}}}, item) || !admits_after({from, {Portion{item, 1}}}, other)) continue;
    draft_.shift(from, to, item);
    return draft_.shift(to, from, other);
  }
}

}  // namespace sim::detail::solver
