#include "control/optimizer/seating.hpp"

#include "sim/control/karpenter/launch.hpp"
#include "sim/control/scheduler/scheduler.hpp"

namespace sim::detail::optimizer {
namespace {

/// Nothing if EC2 denies it.
NodeId open_bin(Cluster& cluster, const Setting& setting, const Sites& sites, std::size_t index, Ec2& ec2) {
  const Site& site = sites.all[index];
  if (site.node) return site.node;
  const TypeTable& table = sites.looks[site.look].blueprint->table();
  if (!ec2.launch(table, {&site.offer, 1})) return {};
  const NodeId id = add_with_daemons(cluster, setting, sites.looks[site.look], node_for(setting, sites, index, {}));
  ec2.attach(id, table, site.offer);
  return id;
}

Seats try_out(const Setting& setting, const Translation& translation, const std::vector<packing::Bin>& bins,
              const Precedence& precedence) {
  const Guests& guests = translation.guests;
  Usher usher(setting.cluster, guests, precedence);
  Ec2 ec2 = setting.ec2;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    usher.nodes.push_back(open_bin(usher.cluster, setting, translation.sites, bins[i].type, ec2));
    if (!usher.nodes.back()) continue;
    for (const std::size_t item : bins[i].items) {
      for (const std::size_t group : guests.parties[item].groups) usher.queues[group].free_seats.push_back(i);
    }
  }
  for (std::size_t group = 0; group < guests.groups.size(); ++group) {
    std::vector<PodId>& pods = usher.queues[group].pods = guests.groups[group].pods;
    std::ranges::sort(pods, [&](PodId a, PodId b) {
      return scheduler::comes_first(*setting.cluster[b].pod, *setting.cluster[a].pod);
    });
    usher.alternate_zones(group);
  }
  return usher.run();
}

/// The cheapest site that no rule can tell from this one, and that has room for the load.
std::size_t smallest_like(const Sites& sites, std::size_t site, const Size& load) {
  const packing::BinType& given = sites.types[site];
  const auto draws_no_more = [](const packing::SupplyUse& a, const packing::SupplyUse& b) {
    return a.supply == b.supply && a.amount <= b.amount;
  };
  const std::size_t* found = find_if(sites.looks[sites.all[site].look].sites, [&](std::size_t other) {
    return fits_in(load, sites.types[other].capacity) &&
           std::ranges::equal(sites.types[other].uses, given.uses, draws_no_more);
  });
  return found != nullptr && site >= sites.first_for_sale && sites.types[*found].cost < given.cost ? *found : site;
}

}  // namespace

Node node_for(const Setting& setting, const Sites& sites, std::size_t site, Symbol name) {
  const Look& look = sites.looks[sites.all[site].look];
  Dice no_dice;
  return karpenter::make_node(name, look.blueprint->pool(), look.blueprint->table(), look.requirements,
                              sites.all[site].offer, setting.machines, setting.symbols, no_dice);
}

Seating seat(const Setting& setting, const Translation& translation, std::vector<packing::Bin> bins,
             const Precedence& precedence) {
  const Needs& needs = translation.needs;
  while (true) {
    Seating seating{map_to_vector(bins, &packing::Bin::type), try_out(setting, translation, bins, precedence)};
    std::vector<std::vector<PodId>> seated(bins.size());
    for (const auto& [pod, bin] : seating.seats) seated[bin].push_back(pod);
    for (std::size_t i = 0; i < bins.size(); ++i) {
      std::size_t planned = 0;
      for (const std::size_t item : bins[i].items) planned += translation.guests.parties[item].groups.size();
      if (seated[i].empty()) bins[i].items.clear();
      if (seated[i].size() == planned) continue;
      Size load = needs.size_of({});
      for (const PodId pod : seated[i])
        std::ranges::transform(load, needs.size_of(setting.cluster, pod), load.begin(), std::plus{});
      seating.sites[i] = smallest_like(translation.sites, bins[i].type, load);
    }
    // Without a node there may be a domain less, so the rest is tried again.
    if (std::erase_if(bins, [](const packing::Bin& bin) { return bin.items.empty(); }) == 0) return seating;
  }
}

}  // namespace sim::detail::optimizer
