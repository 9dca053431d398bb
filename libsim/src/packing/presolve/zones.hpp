#pragma once

#include "packing/fleet.hpp"

namespace sim::detail::solver {

/// Resolves the zone quotas one after another: a minimum-cost maximum flow splits each item into one item per zone.
/// Copies for which the quotas have no room are dropped. The model's items must not have been merged.
Model assign_zones(Model model);

/// Drops the zone quotas, but ties to a zone the copies that its `least` is sure to need of an item. No packing of all
/// the copies is lost. The model's items must not have been merged.
Model relax_quotas(Model model);

/// The items of a quota.
std::vector<Index> members_of(const Model& model, Index quota);

/// How many copies are in each zone of each quota, for the algorithms that enforce quotas while they pack.
class ZoneCounts {
 public:
  explicit ZoneCounts(const Model& model) : model_(model) {
    for (const Model::Quota& quota : model.quotas) {
      first_.push_back(counts_.size());
      counts_.resize(counts_.size() + quota.zones.size());
    }
  }

  /// How many more copies the quotas allow in bins of `type`, up to `wanted`. The type must allow the item.
  [[nodiscard]] Count room_for(Index type, Index item, Count wanted) const {
    for (const Index id : model_.items[item].rules.quotas) {
      const Model::Quota& quota = model_.quotas[id];
      const Count* counts = &counts_[first_[id]];
      Count spare = quota.spare;
      for (std::size_t z = 0; z < quota.zones.size(); ++z)
        spare -= std::max<Count>(counts[z] - quota.zones[z].least, 0);
      const std::size_t z = zone_of(quota, type);
      if (quota.one_zone && std::reduce(counts, counts + quota.zones.size()) > counts[z]) return 0;
      wanted = std::min(
          {wanted, quota.zones[z].most - counts[z], spare + std::max<Count>(quota.zones[z].least - counts[z], 0)});
    }
    return wanted;
  }

  /// A negative count takes copies out.
  void add(Index type, Index item, Count count) {
    for (const Index id : model_.items[item].rules.quotas)
      counts_[first_[id] + zone_of(model_.quotas[id], type)] += count;
  }

  [[nodiscard]] const std::vector<Count>& all() const { return counts_; }

 private:
  [[nodiscard]] std::size_t zone_of(const Model::Quota& quota, Index type) const {
    const auto has_type = [&](const auto& zone) { return model_.sets[zone.type_set].contains(type); };
    return static_cast<std::size_t>(std::ranges::find_if(quota.zones, has_type) - quota.zones.begin());
  }

  const Model& model_;
  std::vector<std::size_t> first_;
  std::vector<Count> counts_;
};

/// Places the unplaced copies in any zone that the quotas still allow. The flow only estimates how far the supplies go,
/// so the zone that it chose for them may have run out.
void place_leftovers(const Model& model, Fleet& fleet);

}  // namespace sim::detail::solver
