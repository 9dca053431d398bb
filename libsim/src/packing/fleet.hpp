#pragma once

#include <utility>
#include <vector>

#include "packing/load.hpp"

namespace sim::detail::solver {

/// What is left of the supplies, and what has been spent.
struct Purse {
  std::vector<Amount> supplies;
  Cost spent = 0;

  [[nodiscard]] bool affords(const Model& model, Index type) const { return model.affordable(type, supplies, 1) > 0; }

  /// A negative count gives bins back.
  void buy(const Model& model, Index type, Count count = 1) {
    spent += model.types[type].cost * count;
    for (const auto& [supply, amount] : model.types[type].uses) supplies[supply] -= amount * count;
  }

  /// Moves a load that has been paid for to the cheapest type that holds it.
  void shrink(const Model& model, Load& load) {
    buy(model, load.type, -1);
    for (Index type = 0; model.types[type].cost < model.types[load.type].cost; ++type) {
      if (load.suits(model, type) && affords(model, type)) load.retype(model, type);
    }
    buy(model, load.type);
  }
};

/// A packing, whole or in the making.
struct Fleet {
  std::vector<Load> loads;
  Purse purse;
  std::vector<Count> left;  ///< Of each item.
  Count unplaced = 0;
  Cost lower_bound = 0;  ///< What the algorithm has proved of the model.

  explicit Fleet(const Model& model)
      : purse{model.supplies}, left(map_to_vector(model.items, &Model::Item::count)), unplaced(model.copies()) {}

  /// Lower is better.
  [[nodiscard]] std::pair<Count, Cost> score() const { return {unplaced, purse.spent}; }
  [[nodiscard]] bool is_optimal() const { return unplaced == 0 && purse.spent <= lower_bound; }

  /// Takes the other's packing if it is better, and its bound if that is.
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
    purse.buy(model, type);
    return loads.emplace_back(model, type);
  }

  /// How many bins like this one the copies and supplies that are left allow.
  [[nodiscard]] Count repeats(const Model& model, const Load& load) const {
    Count times = unplaced;
    for (const auto& [item, count] : load.portions) times = std::min(times, left[item] / count);
    return model.affordable(load.type, purse.supplies, times);
  }

  void add(const Model& model, const Load& load, Count times = 1) {
    loads.insert(loads.end(), static_cast<std::size_t>(times), load);
    purse.buy(model, load.type, times);
    for (const auto& [item, count] : load.portions) {
      left[item] -= count * times;
      unplaced -= count * times;
    }
  }

  void shrink(const Model& model) {
    for (Load& load : loads) purse.shrink(model, load);
  }
};

}  // namespace sim::detail::solver
