#include "control/optimizer/translation.hpp"

#include "control/optimizer/affinity.hpp"

namespace sim::detail::optimizer {
namespace {

std::string name_of(const Party& party, const Guests& guests, const Cluster& cluster) {
  std::vector<std::string> names;
  for (const std::size_t group : party.groups) {
    const Pod& pod = *cluster[guests.groups[group].pods.front()].pod;
    names.push_back(cluster.shapes().owners().workload_name(pod));
  }
  return list_some(names);
}

}  // namespace

Translation::Translation(const Setting& setting, std::span<const PodId> pods)
    : needs(setting, pods), sites(setting, needs), guests(gather_guests(setting, needs, sites, pods)) {
  const auto drop_hopeless = [&] {
    std::erase_if(guests.parties,
                  [&](const Party& party) { return party.count == 0 || !sites.first_fit(party.sites, party.size); });
  };
  MockUp mock_up(setting, sites);
  heed_running_foes(mock_up, guests);
  if (setting.plans()) {
    heed_standing_skew(mock_up, guests);
    heed_affinity(mock_up, sites, guests);
    drop_hopeless();
    defer_zonal_foes(guests);
  }
  drop_hopeless();

  problem = {
      .types = sites.types, .supplies = sites.supplies, .dimensions = needs.dimension_names(), .cost_decimals = 9};
  for (const Party& party : guests.parties)
    problem.items.push_back({setting.plans() ? name_of(party, guests, setting.cluster) : "", party.size, party.count,
                             type_set(party.sites)});
  add_separation(setting, *this);
  if (setting.plans()) add_spread(mock_up, *this);
}

std::size_t Translation::type_set(const BitSet& members) {
  const auto [entry, added] = type_sets_.try_emplace(members, problem.type_sets.size());
  if (added)
    members.for_each([&types = problem.type_sets.emplace_back().types](std::size_t site) { types.push_back(site); });
  return entry->second;
}

}  // namespace sim::detail::optimizer
