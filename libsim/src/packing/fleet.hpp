#pragma once

#include "packing/load.hpp"

namespace sim::detail::solver {

/// What is left of the supplies, and what has been spent.
struct RemainingSupply {
  std::vector<Amount> left;
  Cost spent = 0;

  [[nodiscard]] bool affords(const Model& model, Index type) const { return model.affordable(type, left, 1) > 0; }

  /// A negative count returns bins.
  void buy(const Model& model, Index type, Count count = 1) {
    spent += model.types[type].cost * count;
    for (const auto& [supply, amount] : model.types[type].uses) left[supply] -= amount * count;
  }

  /// Moves a load that is already paid for to the cheapest type that holds it.
  void shrink(const Model& model, Load& load) {
    buy(model, load.type, -1);
    for (Index type = 0; model.types[type].cost < model.types[load.type].cost; ++type) {
      if (load.suits(model, type) && affords(model, type)) load.retype(model, type);
    }
    buy(model, load.type);
  }
};

/// A complete or partial packing.
struct Fleet {
  std::vector<Load> loads;
  RemainingSupply supply;
  std::vector<Count> left;  ///< The unplaced copies of each item.
  Count unplaced = 0;
  Cost lower_bound = 0;  ///< The bound on the model's optimum that the algorithm has proved.

  explicit Fleet(const Model& model)
      : supply{model.supplies}, left(map_to_vector(model.items, &Model::Item::count)), unplaced(model.copies()) {}

  /// Lower is better.
  [[nodiscard]] std::pair<Count, Cost> score() const { return {unplaced, supply.spent}; }
  [[nodiscard]] bool is_optimal() const { return unplaced == 0 && supply.spent <= lower_bound; }

  /// Keeps the better of the two packings, and the higher of the two bounds.
  void keep_better(Fleet other) {
    const Cost bound = std::max(lower_bound, other.lower_bound);
    if (other.score() < score()) *this = std::move(other);
    lower_bound = bound;
  }

  void put(const Model& model, Load& load, Index item, Count count) {
    load.add(model, item, count);
    left[item] -= count;
    unplaced -= count;
  }

  Load& open(const Model& model, Index type) {
    supply.buy(model, type);
    return loads.emplace_back(model, type);
  }

  /// How many copies of `load` the remaining items and supplies allow.
  [[nodiscard]] Count repeats(const Model& model, const Load& load) const {
    Count times = unplaced;
    for (const auto& [item, count] : load.portions) times = std::min(times, left[item] / count);
    return model.affordable(load.type, supply.left, times);
  }

  void add(const Model& model, const Load& load, Count times = 1) {
    loads.insert(loads.end(), static_cast<std::size_t>(times), load);
    supply.buy(model, load.type, times);
    for (const auto& [item, count] : load.portions) {
      left[item] -= count * times;
      unplaced -= count * times;
    }
  }

  void shrink(const Model& model) {
    for (Load& load : loads) supply.shrink(model, load);
  }
};

}  // namespace sim::detail::solver
