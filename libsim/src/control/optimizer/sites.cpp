#include "control/optimizer/sites.hpp"

#include "sim/control/karpenter/provisioner.hpp"

namespace sim::detail::optimizer {
namespace {

Size room_on(const Setting& setting, const Needs& needs, const NodeState& state) {
  const Storage& storage = setting.cluster.storage();
  Size room = needs.size_of(state.node->allocatable - state.usage.requested);
  for (std::size_t i = 0; i < needs.drivers.size(); ++i) {
    const Symbol driver = needs.drivers[i];
    room[needs.resources.size() + i] =
        state.node->attach_limits.get(driver, packing::max_copies) -
        count_volumes(storage, driver, {state.usage.claims, storage.attached_to(state.node->name)});
  }
  for (packing::Amount& amount : room) amount = std::max<packing::Amount>(amount, 0);
  return room;
}

void add_nodes(const Setting& setting, const Needs& needs, Sites& sites) {
  std::map<std::tuple<Symbol, Labels, std::vector<Taint>, bool>, std::size_t> look_of;
  for (const NodeId id : setting.cluster.nodes()) {
    const NodeState& state = setting.cluster[id];
    if (state.phase != NodePhase::Joined || (setting.plans() && state.leaving())) continue;
    Node seen{.name = needs.names ? state.node->name : Symbol{},
              .labels = project(state.node->labels, needs),
              .taints = state.node->taints};
    seen.cordoned = state.node->cordoned;
    const auto [entry, added] =
        look_of.try_emplace({seen.name, seen.labels, seen.taints, seen.cordoned}, sites.looks.size());
    if (added) sites.looks.push_back({.node = std::move(seen)});
    sites.looks[entry->second].sites.push_back(sites.all.size());
    sites.all.push_back({.look = entry->second, .node = id});
    sites.types.push_back(packing::open_bin(state.node->name.str(), room_on(setting, needs, state)));
    sites.types.back().cost = setting.optional_nodes.get(id).nano_usd;
  }
}

}  // namespace

Labels project(const Labels& labels, const Needs& needs) {
  Labels kept;
  for (const auto& [key, asked] : needs.labels) {
    if (const Symbol* value = labels.find(key)) kept[key] = *value;
  }
  return kept;
}

Sites::Sites(const Setting& setting, const Needs& needs) {
  add_nodes(setting, needs, *this);
  first_for_sale = all.size();
  const Snapshot& snapshot = setting.cluster.snapshot();
  // Of two that cost the same, a packer takes the earlier.
  for (const NodePool* pool : karpenter::pools_in_service(snapshot)) {
    if (setting.buys_from_pools) add_offerings(setting, needs, *pool, *this);
  }
  if (!setting.plans()) add_group_offerings(setting, needs, *this);
}

std::optional<std::size_t> Sites::first_fit(const BitSet& among, const Size& size) const {
  for (std::size_t site = 0; site < all.size(); ++site) {
    if (among.contains(site) && fits_in(size, types[site].capacity)) return site;
  }
  return std::nullopt;
}

const std::map<Symbol, BitSet, ByText>& Sites::by_label(Symbol key) {
  const auto [entry, added] = by_label_.try_emplace(key);
  if (!added) return entry->second;
  for (const Look& look : looks) {
    BitSet& having = entry->second.try_emplace(look.node.labels.get(key), all.size()).first->second;
    for (const std::size_t site : look.sites) having.insert(site);
  }
  return entry->second;
}

}  // namespace sim::detail::optimizer
