#pragma once

#include <array>
#include <random>

#include "packing/meter.hpp"
#include "packing/search/transaction.hpp"

namespace sim::detail::solver {

/// A generator with its own distributions, because the standard's differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : generator_(seed) {}

  std::size_t below(std::size_t bound) { return generator_() % bound; }
  /// Uniform in [0, 1).
  double share() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 generator_;
};

/// Inserts the pool's copies into the bins by weighted ejection. A copy that fits nowhere ejects the lightest copies
/// that make room for it, and gains weight, so hard items end up packed while easy ones circulate.
class EjectionSearch {
 public:
  EjectionSearch(const Model& model, const std::vector<double>& worth, Transaction& change, Random& random)
      : model_(model), worth_(worth), change_(change), random_(random), deficit_(model.dimensions) {}

  /// Returns whether the pool was emptied. Gives up after `patience` steps in which the pool's worth did not fall.
  bool run(double patience, Meter& meter) {
    weights_ = worth_;
    meter.charge(weights_.size());
    double least = worth_of(change_.pool, worth_);
    for (double idle = 0; !change_.pool.empty();) {
      if (idle > patience || change_.loads().empty() || meter.spent()) return false;
      steps_ = 100;
      step();
      for (int i = 0; i < 4; ++i) shuffle();
      meter.charge(steps_);
      idle += steps_;
      if (const double worth = worth_of(change_.pool, worth_); worth < least * (1 - 1e-9))
        std::tie(least, idle) = std::pair(worth, 0);
    }
    return true;
  }

 private:
  struct Ejection {
    std::size_t bin = 0;
    std::array<Portion, 3> out{};
    double weight = 0;
  };

  void step() {
    constexpr std::size_t window = 256;  // bins to look at
    const Index item = change_.pool[random_.below(change_.pool.size())].item;
    const std::size_t bins = change_.loads().size();
    Ejection best{.weight = weights_[item]};
    const double limit = best.weight;
    for (std::size_t seen = 0, bin = random_.below(bins); seen < std::min(bins, window) && best.weight > 0; ++seen) {
      try_bin(bin, item, best);
      if (++bin == bins) bin = 0;
    }
    if (best.weight > 0) weights_[item] += worth_[item] / 20;
    if (best.weight == limit) return;
    for (const auto& [other, count] : best.out) {
      if (count > 0) change_.move(best.bin, other, -count);
    }
    change_.move(best.bin, item, 1);
    top_up(best.bin);
  }

  void try_bin(std::size_t bin, Index item, Ejection& best) {
    const Load& load = change_.loads()[bin];
    steps_ += 10;
    if (!model_.allows(load.type, item)) return;
    const Vector size = model_.size(item);
    if (fits(size, load.room.data()) && load.allowed_by_marks(model_, item, 1) > 0) {
      best = {.bin = bin};
      return;
    }
    for (std::size_t d = 0; d < size.size(); ++d) deficit_[d] = size[d] - load.room[d];
    find_ejection({.bin = bin}, 0, 0, item, best);
  }

  void find_ejection(const Ejection& partial, std::size_t depth, std::size_t first, Index item, Ejection& best) {
    const std::vector<Portion>& portions = change_.loads()[partial.bin].portions;
    const std::size_t dimensions = model_.dimensions;
    const std::size_t most_swapped = portions.size() <= 6 ? 3 : portions.size() <= 24 ? 2 : 1;
    steps_ += 2.0 * static_cast<double>(portions.size() - first);
    for (std::size_t i = first; i < portions.size(); ++i) {
      const auto [other, count] = portions[i];
      if (partial.weight + weights_[other] >= best.weight || other == item) continue;
      const Vector size = model_.size(other);
      Ejection longer = partial;
      Count taken = 0;
      while (taken < count && (longer.weight += weights_[other]) < best.weight) {
        longer.out[depth] = {other, ++taken};
        Amount signs = -1;
        for (std::size_t d = 0; d < dimensions; ++d) signs &= (deficit_[d] -= size[d]) - 1;
        steps_ += 12;
        if (signs < 0 && admits_after(longer, item)) {
          best = longer;
        } else if (depth + 1 < most_swapped && taken <= 2) {
          find_ejection(longer, depth + 1, i + 1, item, best);
        }
      }
      for (std::size_t d = 0; d < dimensions; ++d) deficit_[d] += size[d] * taken;
    }
  }

  [[nodiscard]] bool admits_after(const Ejection& ejection, Index item) {
    if (model_.items[item].rules.tolerates.empty()) return true;
    scratch_ = change_.loads()[ejection.bin];
    steps_ += 100;
    for (const auto& [other, count] : ejection.out) {
      if (count > 0) scratch_.add(model_, other, -count);
    }
    return scratch_.allowed_by_marks(model_, item, 1) > 0;
  }

  void top_up(std::size_t bin) {
    while (true) {
      const Portion* heaviest = nullptr;
      for (const Portion& each : change_.pool) {
        if ((heaviest == nullptr || weights_[each.item] > weights_[heaviest->item]) &&
            change_.loads()[bin].room_for(model_, each.item, 1) > 0)
          heaviest = &each;
      }
      steps_ += 6.0 * static_cast<double>(change_.pool.size());
      if (heaviest == nullptr) return;
      change_.move(bin, heaviest->item, 1);
    }
  }

  /// Moves or swaps copies between two bins at random, which opens new gaps.
  void shuffle() {
    const std::vector<Load>& loads = change_.loads();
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
    if (b.room_for(model_, item, 1) > 0 && concentrates(nullptr)) return change_.shift(from, to, item);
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
      change_.shift(from, to, item);
      return change_.shift(to, from, other);
    }
  }

  const Model& model_;
  const std::vector<double>& worth_;
  Transaction& change_;
  Random& random_;
  std::vector<double> weights_;
  std::vector<Amount> deficit_;
  Load scratch_;
  double steps_ = 0;
};

}  // namespace sim::detail::solver
