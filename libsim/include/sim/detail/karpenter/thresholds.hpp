#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/detail/cloud/type_table.hpp"

namespace sim::detail::karpenter {

/// For one resource, the set of types that have at least any given amount of it, found by binary search.
class Thresholds {
 public:
  Thresholds() = default;

  template <class AmountOf>
  Thresholds(const TypeSet& types, AmountOf amount_of) : none_(types) {
    none_.clear();
    std::vector<std::pair<std::int64_t, std::size_t>> sorted;
    types.for_each([&](std::size_t type) { sorted.emplace_back(amount_of(type), type); });
    std::ranges::sort(sorted);
    TypeSet rest = types;
    for (const auto& [amount, type] : sorted) {
      if (amounts_.empty() || amounts_.back() != amount) {
        amounts_.push_back(amount);
        sets_.push_back(rest);
      }
      rest.erase(type);
    }
  }

  [[nodiscard]] const TypeSet& at_least(std::int64_t amount) const {
    const auto step = static_cast<std::size_t>(std::ranges::lower_bound(amounts_, amount) - amounts_.begin());
    return step < sets_.size() ? sets_[step] : none_;
  }

  /// The largest amount among `types`, or zero if `types` is empty.
  [[nodiscard]] std::int64_t most(const TypeSet& types) const {
    const auto end = std::ranges::partition_point(sets_, [&](const TypeSet& set) { return set.intersects(types); });
    return end == sets_.begin() ? 0 : amounts_[static_cast<std::size_t>(end - sets_.begin()) - 1];
  }

 private:
  std::vector<std::int64_t> amounts_;  // ascending
  std::vector<TypeSet> sets_;
  TypeSet none_;
};

}  // namespace sim::detail::karpenter
