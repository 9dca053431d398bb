#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/algorithm.hpp"

// Priced, variable-sized vector bin packing. The parts of a problem refer to each other by index. Names appear only in
// messages and reports.

namespace sim::packing {

using Amount = std::int64_t;
using Cost = std::int64_t;
using Count = std::int64_t;

/// `count` identical copies to pack.
struct Item {
  std::string name;
  std::vector<Amount> size;  ///< One amount for each dimension.
  Count count = 1;
  std::optional<std::size_t> type_set;  ///< The types that may hold it. nullopt allows any type that it fits.
};

/// How much of one of the problem's `supplies` a bin takes.
struct SupplyUse {
  std::size_t supply = 0;
  Amount amount = 1;
};

/// How much of one of the problem's `bin_limits` a bin has used up before it gets any item.
struct LimitUse {
  std::size_t limit = 0;
  Count count = 1;
};

struct BinType {
  std::string name;
  std::vector<Amount> capacity;
  Cost cost = 1;
  std::optional<Count> available;  ///< How many bins of this type exist. nullopt means unlimited.
  std::vector<SupplyUse> uses;
  std::vector<LimitUse> holds;
};

/// A single bin that is already open, so that using its remaining room costs nothing.
inline BinType open_bin(std::string name, std::vector<Amount> room) {
  return {.name = std::move(name), .capacity = std::move(room), .cost = 0, .available = 1};
}

struct TypeSet {
  std::string name;
  std::vector<std::size_t> types;
};

/// Something that the bins of several types draw on, such as a quota of cores.
struct Supply {
  std::string name;
  Amount amount = 0;
};

/// No bin holds more than `most` copies of these items together.
struct BinLimit {
  std::vector<std::size_t> items;
  Count most = 1;
};

/// No bin holds a copy of one of `items` beside another copy of one of `others`.
struct Conflict {
  std::vector<std::size_t> items;
  std::vector<std::size_t> others;
};

/// How the copies of some items must be spread over zones. They may not go outside these zones. An unplaced copy counts
/// towards the `least` of any zone that is short.
struct ZoneQuota {
  struct Zone {
    std::size_t type_set = 0;  ///< The zones of one quota share no type.
    Count least = 0;
    Count most = 0;
  };
  std::vector<std::size_t> items;
  std::vector<Zone> zones;
  bool one_zone = false;  ///< All the copies must be in the same zone, whichever it is.
};

/// Place as many copies as can be placed, and at the least cost.
struct Problem {
  std::vector<Item> items;
  std::vector<BinType> types;
  std::vector<TypeSet> type_sets;
  std::vector<Supply> supplies;
  std::vector<BinLimit> bin_limits;
  std::vector<Conflict> conflicts;
  std::vector<ZoneQuota> zone_quotas;

  std::vector<std::string> dimensions;  ///< Optional names for the dimensions.
  int cost_decimals = 0;                ///< Reports show a cost of 1 as 10^-cost_decimals.

  [[nodiscard]] Count copies() const { return detail::sum_of(items, &Item::count); }
};

inline constexpr std::size_t max_dimensions = 128;
inline constexpr Count max_copies = 5'000'000;
/// The limit on a size, a capacity, a supply, and the cost of giving every copy the most expensive bin.
inline constexpr Amount max_amount = Amount{1} << 62;

/// Throws an `InputError` that names the first invalid part, or an item that fits no type.
void validate(const Problem& problem);

}  // namespace sim::packing
