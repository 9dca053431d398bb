#include "packing/presolve/zones.hpp"

#include <cmath>
#include <limits>
#include <map>

#include "packing/presolve/flow.hpp"

namespace sim::detail::solver {
namespace {

/// The room and price that one zone offers one item.
struct ZoneOption {
  Index set = 0;
  Count room = 0;                                     // if no other item used the zone
  double price = std::numeric_limits<double>::max();  // the lowest cost per copy
};

class ZoneAssigner {
 public:
  explicit ZoneAssigner(Model& model) : model_(model), members_(model.quotas.size()) {
    for (Index i = 0; i < model.item_count(); ++i) {
      for (const Index quota : model.items[i].rules.quotas) members_[quota].push_back(i);
      if (model.items[i].rules.quotas.empty()) sets_in_use_.push_back(model.items[i].rules.set);
    }
    sort_unique(sets_in_use_);
  }

  void assign(Index id) {
    const Model::Quota& quota = model_.quotas[id];
    FlowNetwork network;
    const std::size_t spare = network.add_vertex();
    network.add_arc(spare, FlowNetwork::sink, quota.spare);
    const std::vector<std::size_t> zones = map_to_vector(quota.zones, [&](const auto& zone) {
      const std::size_t vertex = network.add_vertex();
      network.add_arc(vertex, FlowNetwork::sink, zone.least);
      network.add_arc(vertex, spare, zone.most - zone.least);
      return vertex;
    });

    std::vector<Choice> choices;
    double highest_price = 1;
    for (const Index item : members_[id]) {
      for (std::size_t z = 0; z < zones.size(); ++z) {
        const ZoneOption option = evaluate(item, quota.zones[z].type_set);
        if (option.room == 0) continue;
        choices.push_back({item, z, option});
        highest_price = std::max(highest_price, option.price);
      }
    }
    if (quota.one_zone) keep_best_zone(quota, choices);
    std::map<Index, std::size_t> vertex_of;
    for (Choice& choice : choices) {
      const auto [entry, added] = vertex_of.try_emplace(choice.item);
      if (added)
        network.add_arc(FlowNetwork::source, entry->second = network.add_vertex(), model_.items[choice.item].count);
      // At equal prices, prefer a zone that needs bins anyway, and then the earlier zone.
      const std::size_t zone = quota.zones[choice.zone].type_set;
      const auto tie = static_cast<std::int64_t>(choice.zone + (is_in_use(zone) ? 0 : zones.size()));
      const std::int64_t cost = std::llround(1e6 * choice.option.price / highest_price) * 2 * std::ssize(zones) + tie;
      choice.arc = network.add_arc(entry->second, zones[choice.zone], choice.option.room, cost);
    }
    const std::vector<std::int64_t> flows = network.cheapest_maximum_flow();

    for (const Index item : members_[id]) model_.items[item].count = 0;
    for (const Choice& choice : choices) {
      if (flows[choice.arc] == 0) continue;
      split_off(choice.item, flows[choice.arc], choice.option.set, id);
      in_use_[quota.zones[choice.zone].type_set] = true;
    }
  }

 private:
  struct Choice {
    Index item;
    std::size_t zone;
    ZoneOption option;
    std::size_t arc = 0;
  };

  /// Keeps the choices of the zone that takes the most copies, and among those of the cheapest.
  static void keep_best_zone(const Model::Quota& quota, std::vector<Choice>& choices) {
    std::vector<std::pair<Count, double>> scores(quota.zones.size());
    for (const Choice& choice : choices) {
      auto& [lack, cost] = scores[choice.zone];
      lack = std::max(lack - choice.option.room, -quota.zones[choice.zone].most);
      cost += choice.option.price * static_cast<double>(choice.option.room);
    }
    const auto best = static_cast<std::size_t>(std::ranges::min_element(scores) - scores.begin());
    std::erase_if(choices, [&](const Choice& choice) { return choice.zone != best; });
  }

  ZoneOption evaluate(Index item, std::size_t zone) {
    const Model::Item& wanted = model_.items[item];
    const auto [entry, added] = narrowed_.try_emplace({wanted.rules.set, zone}, static_cast<Index>(model_.sets.size()));
    if (added) model_.sets.push_back(model_.sets[wanted.rules.set] & model_.sets[zone]);
    ZoneOption option{.set = entry->second};
    model_.sets[option.set].for_each([&](std::size_t member) {
      const auto type = static_cast<Index>(member);
      if (!model_.takes(type, item)) return;
      scratch_.reset(model_, type);
      const Count each = scratch_.room_for(model_, item, packing::max_copies);
      const Count room = each * model_.affordable(type, model_.supplies, wanted.count);
      option.room = std::min(option.room + room, wanted.count);
      if (room > 0)
        option.price = std::min(option.price, static_cast<double>(model_.types[type].cost) / static_cast<double>(each));
    });
    return option;
  }

  bool is_in_use(std::size_t zone) {
    const auto [entry, added] = in_use_.try_emplace(zone);
    if (added)
      entry->second =
          std::ranges::any_of(sets_in_use_, [&](Index set) { return model_.sets[zone].includes(model_.sets[set]); });
    return entry->second;
  }

  void split_off(Index item, Count count, Index set, Index settled) {
    Model::Item part = model_.items[item];
    part.count = part.sources.front().count = count;
    part.rules.set = set;
    std::erase(part.rules.quotas, settled);
    for (const Index quota : part.rules.quotas) members_[quota].push_back(model_.item_count());
    for (const Index quota : part.rules.quotas) std::erase(members_[quota], item);
    const std::vector<Amount> size(model_.size(item).begin(), model_.size(item).end());
    model_.add(std::move(part), size);
  }

  Model& model_;
  std::vector<std::vector<Index>> members_;  // the items of each quota
  std::vector<Index> sets_in_use_;           // the type sets of items without a quota
  std::map<std::size_t, bool> in_use_;
  std::map<std::pair<Index, std::size_t>, Index> narrowed_;
  Load scratch_;
};

}  // namespace

Model assign_zones(Model model) {
  if (model.quotas.empty()) return model;
  ZoneAssigner assigner(model);
  for (Index quota = 0; quota < model.quotas.size(); ++quota) assigner.assign(quota);
  model.quotas.clear();

  std::vector<Index> order = filtered(indexes(model.item_count()), [&](Index i) { return model.items[i].count > 0; });
  std::ranges::stable_sort(order, {}, [&](Index item) { return model.items[item].sources.front().item; });
  Model settled = model;
  settled.items.clear();
  settled.sizes.clear();
  for (const Index item : order) settled.add(std::move(model.items[item]), model.size(item));
  return settled;
}

Model relax_quotas(Model model) {
  if (model.quotas.empty()) return model;
  std::vector<Count> copies(model.quotas.size());
  for (const Model::Item& item : model.items) {
    for (const Index quota : item.rules.quotas) copies[quota] += item.count;
  }
  std::map<std::pair<Index, std::size_t>, Index> narrowed;
  const std::vector<Model::Item> items = std::exchange(model.items, {});
  const std::vector<Amount> sizes = std::exchange(model.sizes, {});
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Model::Item& item = items[i];
    Count left = item.count;
    const auto add = [&](Count count, Index set) {
      model.add({count, {set, item.rules.marks, item.rules.tolerates}, {{item.sources.front().item, count}}},
                {&sizes[i * model.dimensions], model.dimensions});
      left -= count;
    };
    // Two quotas may ask for the same copies, so only one is kept.
    const Index* quota =
        find_if(item.rules.quotas, [&](Index each) { return model.quotas[each].spare < copies[each]; });
    for (std::size_t z = 0; quota != nullptr && z < model.quotas[*quota].zones.size(); ++z) {
      const packing::ZoneQuota::Zone& zone = model.quotas[*quota].zones[z];
      const Count needed = zone.least - (copies[*quota] - item.count);
      if (needed <= 0) continue;
      const auto [entry, added] =
          narrowed.try_emplace({item.rules.set, zone.type_set}, static_cast<Index>(model.sets.size()));
      if (added) model.sets.push_back(model.sets[item.rules.set] & model.sets[zone.type_set]);
      add(needed, entry->second);
    }
    if (left > 0) add(left, item.rules.set);
  }
  model.quotas.clear();
  return model;
}

std::vector<Index> members_of(const Model& model, Index quota) {
  return filtered(indexes(model.item_count()),
                  [&](Index item) { return contains(model.items[item].rules.quotas, quota); });
}

void place_leftovers(const Model& model, Fleet& fleet) {
  ZoneCounts zones(model);
  for (const Load& load : fleet.loads) {
    for (const auto& [item, count] : load.portions) zones.add(load.type, item, count);
  }
  for (Index item = 0; item < model.item_count(); ++item) {
    if (model.items[item].rules.quotas.empty() || fleet.left[item] == 0) continue;
    const auto room_in = [&](const Load& load) {
      const Count room = load.room_for(model, item, fleet.left[item]);
      return room > 0 ? zones.room_for(load.type, item, room) : 0;
    };
    const auto add_to = [&](Load& load) {
      const Count count = room_in(load);
      if (count == 0) return;
      fleet.put(model, load, item, count);
      zones.add(load.type, item, count);
    };
    std::ranges::for_each(fleet.loads, add_to);
    for (Index type = 0; type < model.type_count(); ++type) {
      while (fleet.supply.affords(model, type) && room_in(Load(model, type)) > 0) add_to(fleet.open(model, type));
    }
  }
}

}  // namespace sim::detail::solver
