#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "sim/base/algorithm.hpp"
#include "sim/base/flat_map.hpp"
#include "sim/base/symbol.hpp"

namespace sim {

using Labels = FlatMap<Symbol, Symbol>;

/// The values that one label may have. Every selector operator reduces to this form, which is closed under `&`.
class Requirement {
 public:
  /// Any value, or no label at all.
  Requirement() = default;

  static Requirement in(std::vector<Symbol> values) { return {std::move(values), false, false}; }
  static Requirement not_in(std::vector<Symbol> values) { return {std::move(values), true, true}; }
  static Requirement exists() { return {{}, true, false}; }
  static Requirement does_not_exist() { return {{}, false, true}; }
  static Requirement at_least(std::int64_t low) { return between(low, highest); }
  static Requirement at_most(std::int64_t high) { return between(lowest, high); }

  /// Whether `values()` lists the values that are excluded, rather than those that are allowed.
  [[nodiscard]] bool is_complement() const { return complement_; }
  [[nodiscard]] const std::vector<Symbol>& values() const { return values_; }
  [[nodiscard]] bool allows_absence() const { return absence_; }
  [[nodiscard]] bool is_bounded() const { return low_ != lowest || high_ != highest; }
  [[nodiscard]] std::int64_t low() const { return low_; }
  [[nodiscard]] std::int64_t high() const { return high_; }
  /// The value, if exactly one is allowed; otherwise null.
  [[nodiscard]] const Symbol* only_value() const {
    return !complement_ && values_.size() == 1 ? values_.data() : nullptr;
  }

  [[nodiscard]] bool allows(Symbol value) const {
    return std::binary_search(values_.begin(), values_.end(), value) != complement_ && within_bounds(value);
  }
  /// `value` is null if the label is absent.
  [[nodiscard]] bool allows(const Symbol* value) const { return value != nullptr ? allows(*value) : absence_; }

  /// Whether some value satisfies both. Absence is not a value.
  [[nodiscard]] bool overlaps(const Requirement& other) const {
    if (complement_ && other.complement_) return std::max(low_, other.low_) <= std::min(high_, other.high_);
    const Requirement& listed = complement_ ? other : *this;
    const Requirement& checked = complement_ ? *this : other;
    return std::ranges::any_of(listed.values_, [&](Symbol value) { return checked.allows(value); });
  }

  friend Requirement operator&(const Requirement& a, const Requirement& b) {
    Requirement both({}, a.complement_ && b.complement_ && a.overlaps(b), a.absence_ && b.absence_);
    if (both.complement_) {
      both.low_ = std::max(a.low_, b.low_);
      both.high_ = std::min(a.high_, b.high_);
      std::ranges::set_union(a.values_, b.values_, std::back_inserter(both.values_));
      std::erase_if(both.values_, [&](Symbol value) { return !both.within_bounds(value); });
    } else {
      std::ranges::copy_if((a.complement_ ? b : a).values_, std::back_inserter(both.values_),
                           [&](Symbol value) { return a.allows(value) && b.allows(value); });
    }
    return both;
  }

  auto operator<=>(const Requirement&) const = default;

 private:
  static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

  Requirement(std::vector<Symbol> values, bool complement, bool absence)
      : values_(std::move(values)), complement_(complement), absence_(absence) {
    detail::sort_unique(values_);
  }

  static Requirement between(std::int64_t low, std::int64_t high) {
    Requirement bounded = exists();
    bounded.low_ = low;
    bounded.high_ = high;
    return bounded;
  }

  [[nodiscard]] bool within_bounds(Symbol value) const {
    if (!is_bounded()) return true;
    const auto number = value.number();
    return number && low_ <= *number && *number <= high_;
  }

  std::vector<Symbol> values_;
  bool complement_ = true;
  bool absence_ = true;
  std::int64_t low_ = lowest;
  std::int64_t high_ = highest;
};

/// Requirements that must all hold: a label selector, a node selector term or a NodePool's requirements.
class Selector {
 public:
  Selector() = default;
  Selector(std::initializer_list<std::pair<Symbol, Requirement>> requirements) {
    for (const auto& [key, requirement] : requirements) require(key, requirement);
  }

  /// The equivalent of `matchLabels`.
  static Selector of(const Labels& labels) {
    Selector selector;
    for (const auto& [key, value] : labels) selector.require(key, Requirement::in({value}));
    return selector;
  }

  void require(Symbol key, const Requirement& requirement) {
    Requirement& present = by_key_[key];
    present = present & requirement;
  }
  void require(const Selector& other) {
    for (const auto& [key, requirement] : other) require(key, requirement);
  }
  void erase(Symbol key) { by_key_.erase(key); }

  /// Takes `Labels`, or anything else that can `find` the value of a key.
  template <class Lookup = Labels>
  [[nodiscard]] bool matches(const Lookup& labels) const {
    return std::all_of(begin(), end(), [&](const auto& each) { return each.second.allows(labels.find(each.first)); });
  }

  [[nodiscard]] const Requirement* find(Symbol key) const { return by_key_.find(key); }
  /// Whether the label `key` may have `value`.
  [[nodiscard]] bool allows(Symbol key, Symbol value) const {
    const Requirement* requirement = find(key);
    return requirement == nullptr || requirement->allows(value);
  }

  using Iterator = std::vector<std::pair<Symbol, Requirement>>::const_iterator;
  [[nodiscard]] Iterator begin() const { return by_key_.begin(); }
  [[nodiscard]] Iterator end() const { return by_key_.end(); }
  [[nodiscard]] bool empty() const { return by_key_.empty(); }

  auto operator<=>(const Selector&) const = default;

 private:
  FlatMap<Symbol, Requirement> by_key_;
};

}  // namespace sim
