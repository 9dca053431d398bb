#pragma once

#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// A tentative change to a fleet, to be committed or rolled back. Displaced copies wait in a pool.
class Transaction {
 public:
  Transaction(const Model& model, Fleet& fleet) : model_(model), fleet_(fleet) { begin(); }

  [[nodiscard]] const std::vector<Load>& loads() const { return fleet_.loads; }

  /// Sorted by item.
  std::vector<Portion> pool;

  /// Moves copies from the pool to a bin, or back if `count` is negative.
  void move(std::size_t bin, Index item, Count count) {
    edit(bin).add(model_, item, count);
    add_to_pool(item, -count);
  }

  void shift(std::size_t from, std::size_t to, Index item, Count count = 1) {
    edit(from).add(model_, item, -count);
    edit(to).add(model_, item, count);
  }

  void add_to_pool(Index item, Count count) {
    const auto at = std::ranges::lower_bound(pool, item, {}, &Portion::item);
    if (at == pool.end() || at->item != item) {
      pool.insert(at, {item, count});
    } else if ((at->count += count) == 0) {
      pool.erase(at);
    }
  }

  /// Closes a bin and moves its copies to the pool. The last bin takes over its index.
  void close(std::size_t bin) {
    for (const auto& [item, count] : fleet_.loads[bin].portions) add_to_pool(item, count);
    fleet_.supply.buy(model_, fleet_.loads[bin].type, -1);
    std::swap(edit(bin), edit(fleet_.loads.size() - 1));
    fleet_.loads.pop_back();
  }

  /// The load's copies come from the pool.
  void open(const Load& load) {
    fleet_.supply.buy(model_, load.type);
    fleet_.loads.push_back(load);
    saved_.resize(std::max(saved_.size(), fleet_.loads.size()));
    for (const auto& [item, count] : load.portions) add_to_pool(item, -count);
  }

  /// Keeps the change. The pool must be empty.
  void commit() {
    for (const auto& [bin, before] : journal_) {
      if (bin < fleet_.loads.size()) fleet_.supply.shrink(model_, fleet_.loads[bin]);
    }
    for (std::size_t bin = fleet_.loads.size(); bin-- > 0;) {
      if (bin >= bins_before_) fleet_.supply.shrink(model_, fleet_.loads[bin]);
      if (fleet_.loads[bin].empty()) close(bin);
    }
    begin();
  }

  void roll_back() {
    fleet_.loads.resize(bins_before_);
    for (auto& [bin, before] : journal_) fleet_.loads[bin] = std::move(before);
    fleet_.supply = supply_before_;
    begin();
  }

 private:
  void begin() {
    for (const auto& [bin, before] : journal_) saved_[bin] = false;
    journal_.clear();
    pool.clear();
    bins_before_ = fleet_.loads.size();
    saved_.resize(std::max(saved_.size(), bins_before_));
    supply_before_ = fleet_.supply;
  }

  Load& edit(std::size_t bin) {
    if (bin < bins_before_ && !saved_[bin]) {
      saved_[bin] = true;
      journal_.emplace_back(bin, fleet_.loads[bin]);
    }
    return fleet_.loads[bin];
  }

  const Model& model_;
  Fleet& fleet_;
  std::vector<std::pair<std::size_t, Load>> journal_;  // each bin as it was before its first change
  std::vector<bool> saved_;
  std::size_t bins_before_ = 0;
  RemainingSupply supply_before_;
};

}  // namespace sim::detail::solver
