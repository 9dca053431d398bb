#pragma once

#include <numeric>
#include <span>

#include "sim/base/bit_set.hpp"
#include "sim/packing/packer.hpp"

namespace sim::detail::solver {

using packing::Amount;
using packing::Cost;
using packing::Count;
using Index = std::uint32_t;
using Vector = std::span<const Amount>;

/// The indexes from zero up to `count`.
inline std::vector<Index> indexes(Index count) {
  std::vector<Index> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Branch-free, since the outcome is too random to predict.
inline bool fits(Vector size, const Amount* room) {
  Amount signs = 0;
  for (std::size_t d = 0; d < size.size(); ++d) signs |= room[d] - size[d];
  return signs >= 0;
}

struct Portion {
  Index item = 0;
  Count count = 0;

  auto operator<=>(const Portion&) const = default;
};

inline double worth_of(std::span<const Portion> portions, const std::vector<double>& each) {
  double total = 0;
  for (const auto& [item, count] : portions) total += each[item] * static_cast<double>(count);
  return total;
}

/// Bin limits and conflicts are both encoded as marks: an item has some, and tolerates up to `count` of a mark.
struct MarkCount {
  Index mark = 0;
  Count count = 0;

  auto operator<=>(const MarkCount&) const = default;
};

/// A problem, or a part of one, in the form that the algorithms work on.
struct Model {
  struct Rules {
    Index set = 0;  ///< The types that may hold the item.
    std::vector<Index> marks;
    std::vector<MarkCount> tolerates;  ///< The most of each mark that the bin may hold before the item is added.
    std::vector<Index> quotas;

    auto operator<=>(const Rules&) const = default;
  };
  struct Item {
    Count count = 0;
    Rules rules;
    std::vector<Portion> sources;  ///< The problem's items that were merged into this one.
  };
  struct Type {
    Cost cost = 0;
    std::vector<packing::SupplyUse> uses;  ///< A type with limited availability gets a supply of its own.
    std::vector<MarkCount> holds;
    std::size_t source = 0;
  };
  struct Quota {
    std::vector<packing::ZoneQuota::Zone> zones;
    Count spare = 0;  ///< The copies beyond the sum of the zones' `least`.
    bool one_zone = false;
  };

  std::size_t dimensions = 0;
  std::vector<Item> items;
  std::vector<Amount> sizes;  ///< One row of `dimensions` amounts per item.
  std::vector<Type> types;    ///< Cheapest first.
  std::vector<Amount> capacities;
  std::vector<BitSet> sets;
  std::vector<Amount> supplies;
  std::vector<Quota> quotas;

  [[nodiscard]] Index item_count() const { return static_cast<Index>(items.size()); }
  [[nodiscard]] Index type_count() const { return static_cast<Index>(types.size()); }
  [[nodiscard]] Vector size(Index item) const { return {&sizes[item * dimensions], dimensions}; }
  [[nodiscard]] Vector capacity(Index type) const { return {&capacities[type * dimensions], dimensions}; }
  [[nodiscard]] bool allows(Index type, Index item) const { return sets[items[item].rules.set].contains(type); }
  /// Whether the item is allowed in the type, and fits it.
  [[nodiscard]] bool takes(Index type, Index item) const {
    return allows(type, item) && fits(size(item), capacity(type).data());
  }

  void add(Item item, Vector size) {
    items.push_back(std::move(item));
    append(sizes, size);
  }

  [[nodiscard]] Count copies() const { return sum_of(items, &Item::count); }

  /// The worth of all copies, at a price for a copy of each item.
  [[nodiscard]] double worth_at(const std::vector<double>& prices) const {
    double total = 0;
    for (Index item = 0; item < item_count(); ++item) total += prices[item] * static_cast<double>(items[item].count);
    return total;
  }

  /// The total size of all copies in each dimension.
  [[nodiscard]] std::vector<double> demand() const {
    std::vector<double> total(dimensions);
    for (Index i = 0; i < item_count(); ++i) {
      for (std::size_t d = 0; d < dimensions; ++d)
        total[d] += static_cast<double>(size(i)[d]) * static_cast<double>(items[i].count);
    }
    return total;
  }

  /// The largest capacity of any type in a dimension, and at least 1.
  [[nodiscard]] double largest_capacity(std::size_t d) const {
    Amount largest = 1;
    for (Index type = 0; type < type_count(); ++type) largest = std::max(largest, capacity(type)[d]);
    return static_cast<double>(largest);
  }

  /// How many bins of a type the supplies in `left` allow, up to `wanted`.
  [[nodiscard]] Count affordable(Index type, const std::vector<Amount>& left, Count wanted) const {
    for (const auto& [supply, amount] : types[type].uses) wanted = std::min(wanted, left[supply] / amount);
    return wanted;
  }
};

/// The problem must be valid. Items without copies, and rules that no packing could break, are left out.
Model compile(const packing::Problem& problem);

/// The same model with only these types, in this order, and without its items.
Model with_types(const Model& model, const std::vector<Index>& types);

}  // namespace sim::detail::solver
