#include "control/optimizer/translation.hpp"

namespace sim::detail::optimizer {
namespace {

/// The gangs on each side of a rule that keeps pods apart, sorted. A gang may be on both sides.
struct Sides {
  std::vector<std::size_t> holders;
  std::vector<std::size_t> targets;
};

void add_once(std::vector<std::size_t>& side, std::size_t gang) {
  if (side.empty() || side.back() != gang) side.push_back(gang);
}

std::map<TermId, Sides> anti_affinities_among(const Items& items) {
  std::map<TermId, Sides> by_term;
  const auto is_required_anti = [&](TermId id) { return items.shapes[id].required() && items.shapes[id].anti; };
  for (std::size_t i = 0; i < items.gangs.size(); ++i) {
    items.for_each_shape(items.gangs[i], [&](const Shape& shape) {
      for (const TermId id : shape.terms) {
        if (is_required_anti(id)) add_once(by_term[id].holders, i);
      }
      items.shapes.for_each_term_selecting(shape, [&](TermId id) {
        if (is_required_anti(id)) add_once(by_term[id].targets, i);
      });
    });
  }
  std::erase_if(by_term, [](const auto& each) { return each.second.holders.empty() || each.second.targets.empty(); });
  return by_term;
}

std::map<HostPort, Sides> port_clashes_among(const Items& items) {
  std::map<HostPort, Sides> clashes;
  for (std::size_t i = 0; i < items.gangs.size(); ++i) {
    items.for_each_shape(items.gangs[i], [&](const Shape& shape) {
      for (const HostPort& port : shape.ports) add_once(clashes[port].holders, i);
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

/// The gangs that also repel each other.
std::vector<std::size_t> on_both(const Sides& sides) {
  std::vector<std::size_t> both;
  std::ranges::set_intersection(sides.holders, sides.targets, std::back_inserter(both));
  return both;
}

void allow_one_in_each_domain(std::vector<std::size_t> gangs, Symbol key, Translation& translation) {
  if (gangs.empty()) return;
  packing::ZoneQuota quota{std::move(gangs)};
  for (const auto& [value, bin_options] : translation.bin_options.by_label(key))
    quota.zones.push_back({translation.type_set(bin_options), 0, value.empty() ? packing::max_copies : 1});
  translation.problem.zone_quotas.push_back(std::move(quota));
}

/// If a gang that comes in a later round has only one domain, the first gangs keep out of it, where they all can.
void leave_its_only_domain(const Gang& later, const std::vector<std::size_t>& first, Symbol key,
                           BinOptions& bin_options, Items& items) {
  for (const auto& entry : bin_options.by_label(key)) {
    const BitSet& domain = entry.second;
    if (entry.first.empty() || !domain.includes(later.bin_options)) continue;
    const auto can_do_without = [&](std::size_t index) {
      const Gang& gang = items.gangs[index];
      return room_in(gang, gang.bin_options - domain, bin_options) == gang.count;
    };
    if (!std::ranges::all_of(first, can_do_without)) return;
    for (const std::size_t gang : first) items.gangs[gang].bin_options -= domain;
  }
}

}  // namespace

void defer_zonal_anti_affinity(BinOptions& bin_options, Items& items) {
  for (auto& [id, sides] : anti_affinities_among(items)) {
    for (std::vector<std::size_t>* side : {&sides.holders, &sides.targets})
      std::erase_if(*side, [&](std::size_t gang) { return items.gangs[gang].count == 0; });
    if (items.shapes[id].key == label::hostname || sides.holders.empty() || sides.targets.empty()) continue;
    std::vector<std::size_t> first = on_both(sides);  // these have the fewest choices
    if (first.empty()) first = sides.holders;
    append(sides.targets, sides.holders);
    for (const std::size_t gang : sides.targets) {
      if (std::ranges::binary_search(first, gang) || items.gangs[gang].count == 0) continue;
      leave_its_only_domain(items.gangs[gang], first, items.shapes[id].key, bin_options, items);
      items.gangs[gang].count = 0;
    }
  }
}

void add_separation(const PlanningContext& context, Translation& translation) {
  packing::Problem& problem = translation.problem;
  for (const auto& [port, sides] : port_clashes_among(translation.items)) keep_off_one_node(sides, problem);
  for (const auto& [id, sides] : anti_affinities_among(translation.items)) {
    const Symbol key = translation.items.shapes[id].key;
    // For a bound, pods that may not share a zone may not share a node either.
    if (key == label::hostname || (!context.plans() && !translation.bin_options.by_label(key).contains({})))
      keep_off_one_node(sides, problem);
    if (key != label::hostname && context.plans()) {
      allow_one_in_each_domain(sides.holders, key, translation);
    } else if (context.history != nullptr && translation.bin_options.lists_domains_of(key)) {
      allow_one_in_each_domain(on_both(sides), key, translation);
    }
  }
}

}  // namespace sim::detail::optimizer
