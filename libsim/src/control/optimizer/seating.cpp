#include "control/optimizer/seating.hpp"

#include <numeric>

#include "sim/control/karpenter/launch.hpp"
#include "sim/control/scheduler/filter.hpp"
#include "sim/control/scheduler/scheduler.hpp"
#include "sim/control/workloads/volume_provisioner.hpp"

namespace sim::detail::optimizer {
namespace {

/// One try at carrying out some bins.
class Trial {
 public:
  Trial(const Setting& setting, const Translation& translation, const std::vector<packing::Bin>& bins,
        const Precedence& precedence)
      : guests_(translation.guests),
        precedence_(precedence),
        cluster_(setting.cluster),
        queues_(guests_.groups.size()) {
    Ec2 ec2 = setting.ec2;
    for (std::size_t i = 0; i < bins.size(); ++i) {
      nodes_.push_back(open(setting, translation.sites, bins[i].type, ec2));
      if (!nodes_.back()) continue;
      for (const std::size_t item : bins[i].items) {
        for (const std::size_t group : guests_.parties[item].groups) queues_[group].free_seats.push_back(i);
      }
    }
    for (std::size_t group = 0; group < queues_.size(); ++group) line_up(group);
  }

  std::vector<std::pair<PodId, std::size_t>> run() && {
    // Spread, and affinity to pods like itself, are easiest for a pod to meet before others come that the rule counts.
    std::map<std::pair<bool, ShapeId>, std::vector<std::size_t>> turns;
    for (std::size_t group = 0; group < queues_.size(); ++group) {
      const Shape& shape = guests_.shape_of(group);
      turns[{shape.spec->spread.empty() && !shape.companions, guests_.groups[group].shape}].push_back(group);
    }
    Domains domains(cluster_);
    const auto has_seats = [&](std::size_t group) { return !queues_[group].free_seats.empty(); };
    until_stuck([&] {
      for (const auto& entry : turns) {
        const std::vector<std::size_t>& groups = entry.second;
        if (std::ranges::none_of(groups, has_seats)) continue;
        scheduler::Filter filter(domains, guests_.shape_of(groups.front()));
        until_stuck([&] {
          for (const std::size_t group : groups) seat_group(queues_[group], filter);
        });
      }
    });
    return std::move(seats_);
  }

 private:
  struct Queue {  // both have the next in turn at the back
    std::vector<PodId> pods;
    std::vector<std::size_t> free_seats;
  };

  template <class Step>
  void until_stuck(Step step) {
    for (std::size_t before = seats_.size() + 1; std::exchange(before, seats_.size()) != seats_.size();) step();
  }

  NodeId open(const Setting& setting, const Sites& sites, std::size_t index, Ec2& ec2) {
    const Site& site = sites.all[index];
    if (site.node) return site.node;
    const TypeTable& table = sites.looks[site.look].blueprint->table();
    if (!ec2.launch(table, {&site.offer, 1})) return {};
    const NodeId id = add_with_daemons(cluster_, setting, sites.looks[site.look], node_for(setting, sites, index, {}));
    ec2.attach(id, table, site.offer);
    return id;
  }

  /// The seats take turns by zone, so that the next one nearly always keeps a spread.
  void line_up(std::size_t group) {
    Queue& queue = queues_[group];
    queue.pods = guests_.groups[group].pods;
    std::ranges::sort(queue.pods,
                      [&](PodId a, PodId b) { return scheduler::comes_first(*cluster_[b].pod, *cluster_[a].pod); });
    const std::vector<SpreadConstraint>& spread = guests_.shape_of(group).spec->spread;
    const SpreadConstraint* wide = find_if(
        spread, [](const SpreadConstraint& each) { return each.required && each.topology_key != label::hostname; });
    if (wide == nullptr) return;
    FlatMap<Symbol, std::size_t> seen;
    auto turns = map_to_vector(queue.free_seats, [&](std::size_t bin) {
      return std::pair(seen[cluster_[nodes_[bin]].node->labels.get(wide->topology_key)]++, bin);
    });
    std::ranges::sort(turns, std::greater{});
    queue.free_seats = map_to_vector(turns, [](const auto& each) { return each.second; });
  }

  [[nodiscard]] bool is_created(PodId pod) const {
    const auto found = precedence_.find(pod);
    return found == precedence_.end() ||
           std::ranges::all_of(found->second, [&](PodId other) { return static_cast<bool>(cluster_[other].node); });
  }

  void seat_group(Queue& queue, scheduler::Filter& filter) {
    for (std::size_t i = queue.pods.size(); i-- > 0 && !queue.free_seats.empty();) {
      const PodId pod = queue.pods[i];
      if (!is_created(pod)) continue;
      const auto found = std::find_if(queue.free_seats.rbegin(), queue.free_seats.rend(), [&](std::size_t bin) {
        const NodeState& state = cluster_[nodes_[bin]];
        return !check_node(cluster_.shape_of(pod), *state.node, state.usage) &&
               !filter.check(cluster_[pod], nodes_[bin], state.usage);
      });
      if (found == queue.free_seats.rend()) {
        if (cluster_[pod].claims.empty()) return;  // the others would fare the same
        continue;
      }
      const std::size_t bin = *found;
      queue.free_seats.erase(std::next(found).base());
      queue.pods.erase(queue.pods.begin() + static_cast<std::ptrdiff_t>(i));
      workloads::bind_with_volumes(cluster_, pod, nodes_[bin]);
      filter.adjust(pod, nodes_[bin], 1);
      seats_.emplace_back(pod, bin);
    }
  }

  const Guests& guests_;
  const Precedence& precedence_;
  Cluster cluster_;
  std::vector<NodeId> nodes_;  // of each bin; nothing if EC2 denies it
  std::vector<Queue> queues_;  // of each group
  std::vector<std::pair<PodId, std::size_t>> seats_;
};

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
  return karpenter::make_node(name, *look.blueprint, look.requirements, sites.all[site].offer, setting.machines,
                              setting.symbols, no_dice);
}

Seating seat(const Setting& setting, const Translation& translation, std::vector<packing::Bin> bins,
             const Precedence& precedence) {
  const Needs& needs = translation.needs;
  while (true) {
    Seating seating{map_to_vector(bins, &packing::Bin::type), Trial(setting, translation, bins, precedence).run()};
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
