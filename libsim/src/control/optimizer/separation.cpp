#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

/// The parties on either side of a rule that keeps pods apart, in order. One may be on both.
struct Sides {
  std::vector<std::size_t> holders;
  std::vector<std::size_t> targets;
};

void enlist(std::vector<std::size_t>& side, std::size_t party) {
  if (side.empty() || side.back() != party) side.push_back(party);
}

std::map<TermId, Sides> feuds_among(const Guests& guests) {
  std::map<TermId, Sides> feuds;
  const auto is_feud = [&](TermId id) { return guests.shapes[id].required() && guests.shapes[id].anti; };
  for (std::size_t i = 0; i < guests.parties.size(); ++i) {
    guests.for_each_shape(guests.parties[i], [&](const Shape& shape) {
      for (const TermId id : shape.terms) {
        if (is_feud(id)) enlist(feuds[id].holders, i);
      }
      guests.shapes.for_each_term_selecting(shape, [&](TermId id) {
        if (is_feud(id)) enlist(feuds[id].targets, i);
      });
    });
  }
  std::erase_if(feuds, [](const auto& each) { return each.second.holders.empty() || each.second.targets.empty(); });
  return feuds;
}

std::map<HostPort, Sides> port_clashes_among(const Guests& guests) {
  std::map<HostPort, Sides> clashes;
  for (std::size_t i = 0; i < guests.parties.size(); ++i) {
    guests.for_each_shape(guests.parties[i], [&](const Shape& shape) {
      for (const HostPort& port : shape.ports) enlist(clashes[port].holders, i);
    });
  }
  for (auto& [port, sides] : clashes) {
    for (const auto& [other, others] : clashes) {
      if (ports_clash({&port, 1}, {&other, 1})) append(sides.targets, others.holders);
    }
    sort_unique(sides.targets);
  }
  return clashes;
}

void keep_off_one_node(const Sides& sides, packing::Problem& problem) {
  if (sides.holders == sides.targets) {
    problem.bin_limits.push_back({sides.holders, 1});
  } else {
    problem.conflicts.push_back({sides.holders, sides.targets});
  }
}

}  // namespace

void defer_zonal_foes(Guests& guests) {
  for (auto& [id, sides] : feuds_among(guests)) {
    for (std::vector<std::size_t>* side : {&sides.holders, &sides.targets})
      std::erase_if(*side, [&](std::size_t party) { return guests.parties[party].count == 0; });
    if (guests.shapes[id].key == label::hostname || sides.holders.empty() || sides.targets.empty()) continue;
    std::vector<std::size_t> first;  // those that also repel each other, who have the fewest choices
    std::ranges::set_intersection(sides.holders, sides.targets, std::back_inserter(first));
    if (first.empty()) first = sides.holders;
    append(sides.targets, sides.holders);
    for (const std::size_t party : sides.targets) {
      if (!std::ranges::binary_search(first, party)) guests.parties[party].count = 0;
    }
  }
}

void add_separation(const Setting& setting, Translation& translation) {
  packing::Problem& problem = translation.problem;
  for (const auto& [port, sides] : port_clashes_among(translation.guests)) keep_off_one_node(sides, problem);
  for (const auto& [id, sides] : feuds_among(translation.guests)) {
    const Symbol key = translation.guests.shapes[id].key;
    // For a bound, pods that keep out of each other's zone at least keep off each other's node.
    if (key == label::hostname || (!setting.plans() && !translation.sites.by_label(key).contains({}))) {
      keep_off_one_node(sides, problem);
    } else if (setting.plans()) {
      packing::ZoneQuota& quota = problem.zone_quotas.emplace_back(packing::ZoneQuota{sides.holders});
      for (const auto& [value, sites] : translation.sites.by_label(key))
        quota.zones.push_back({translation.type_set(sites), 0, value.empty() ? packing::max_copies : 1});
    }
  }
}

}  // namespace sim::detail::optimizer
