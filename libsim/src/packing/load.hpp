#pragma once

#include "packing/model.hpp"

namespace sim::detail::solver {

/// One bin and its contents. It does not check zone quotas.
struct Load {
  Index type = 0;
  std::vector<Amount> room;
  std::vector<Portion> portions;

  Load() = default;
  Load(const Model& model, Index of_type) { reset(model, of_type); }

  void reset(const Model& model, Index of_type) {
    type = of_type;
    room.assign(model.capacity(type).begin(), model.capacity(type).end());
    portions.clear();
  }

  [[nodiscard]] bool empty() const { return portions.empty(); }

  /// How many more copies of an item the bin limits and conflicts allow, up to `wanted`. An item that stands for
  /// several copies lists a mark once for each of them.
  [[nodiscard]] Count allowed_by_marks(const Model& model, Index item, Count wanted) const {
    const Model::Rules& rules = model.items[item].rules;
    for (const auto& [mark, tolerated] : rules.tolerates) {
      const Count spare = tolerated - count_of(model, mark);
      if (spare < 0) return 0;
      if (const Count own = std::ranges::count(rules.marks, mark); own > 0) wanted = std::min(wanted, spare / own + 1);
    }
    return wanted;
  }

  /// How many more copies of an item fit, up to `wanted`, by size, type, bin limits and conflicts.
  [[nodiscard]] Count room_for(const Model& model, Index item, Count wanted) const {
    const Vector size = model.size(item);
    if (!fits(size, room.data()) || !model.allows(type, item)) return 0;
    for (std::size_t d = 0; d < size.size() && wanted > 1; ++d) {
      if (size[d] > 0) wanted = std::min(wanted, room[d] / size[d]);
    }
    return allowed_by_marks(model, item, wanted);
  }

  /// A negative count takes copies out.
  void add(const Model& model, Index item, Count count) {
    const Vector size = model.size(item);
    for (std::size_t d = 0; d < size.size(); ++d) room[d] -= size[d] * count;
    const auto known =
        std::find_if(portions.rbegin(), portions.rend(), [&](const Portion& each) { return each.item == item; });
    if (known == portions.rend()) {
      portions.push_back({item, count});
    } else if ((known->count += count) == 0) {
      *known = portions.back();
      portions.pop_back();
    }
  }

  /// Whether a bin of type `other` could hold the same contents, ignoring supplies.
  [[nodiscard]] bool suits(const Model& model, Index other) const {
    for (std::size_t d = 0; d < room.size(); ++d) {
      if (model.capacity(type)[d] - room[d] > model.capacity(other)[d]) return false;
    }
    if (model.types[other].holds.empty())
      return std::ranges::all_of(portions, [&](const Portion& each) { return model.allows(other, each.item); });
    Load trial(model, other);
    return std::ranges::all_of(portions, [&](const Portion& each) {
      const bool taken = trial.room_for(model, each.item, each.count) == each.count;
      trial.add(model, each.item, each.count);
      return taken;
    });
  }

  void retype(const Model& model, Index other) {
    for (std::size_t d = 0; d < room.size(); ++d) room[d] += model.capacity(other)[d] - model.capacity(type)[d];
    type = other;
  }

 private:
  [[nodiscard]] Count count_of(const Model& model, Index mark) const {
    Count count = 0;
    for (const MarkCount& held : model.types[type].holds) count += held.mark == mark ? held.count : 0;
    for (const Portion& each : portions)
      count += std::ranges::count(model.items[each.item].rules.marks, mark) * each.count;
    return count;
  }
};

}  // namespace sim::detail::solver
