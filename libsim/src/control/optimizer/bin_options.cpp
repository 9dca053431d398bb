#include "control/optimizer/bin_options.hpp"

#include "sim/detail/karpenter/provisioner.hpp"

namespace sim::detail::optimizer {
namespace {

Size free_room_of(const PlanningContext& context, const NodeFeatures& features, const NodeState& state) {
  const Storage& storage = context.cluster.storage();
  Size room = features.capacity_of(*state.node, state.node->allocatable - state.usage.requested);
  for (std::size_t i = 0; i < features.drivers.size(); ++i) {
    room[features.resources.size() + i] -=
        count_volumes(storage, features.drivers[i], {state.usage.claims, storage.attached_to(state.node->name)});
  }
  for (packing::Amount& amount : room) amount = std::max<packing::Amount>(amount, 0);
  return room;
}

void add_nodes(const PlanningContext& context, const NodeFeatures& features, BinOptions& bin_options) {
  std::map<std::tuple<Symbol, Labels, std::vector<Taint>, bool>, std::size_t> class_index;
  for (const NodeId id : context.cluster.nodes()) {
    const NodeState& state = context.cluster[id];
    if (state.phase != NodePhase::Joined || (context.plans() && state.leaving())) continue;
    Node seen{.name = features.names ? state.node->name : Symbol{},
              .labels = relevant_labels(state.node->labels, features),
              .taints = state.node->taints};
    seen.cordoned = state.node->cordoned;
    const auto [entry, added] = class_index.try_emplace({seen.name, seen.labels, seen.taints, seen.cordoned},
                                                        bin_options.equivalence_classes.size());
    if (added) bin_options.equivalence_classes.push_back({.node = std::move(seen)});
    bin_options.equivalence_classes[entry->second].bin_options.push_back(bin_options.all.size());
    bin_options.all.push_back({.equivalence_class = entry->second, .node = id});
    bin_options.types.push_back(packing::open_bin(state.node->name.str(), free_room_of(context, features, state)));
    bin_options.types.back().cost = context.optional_nodes.get(id).nano_usd;
  }
}

}  // namespace

Labels relevant_labels(const Labels& labels, const NodeFeatures& features) {
  Labels kept;
  for (const auto& [key, asked] : features.labels) {
    if (const Symbol* value = labels.find(key)) kept[key] = *value;
  }
  return kept;
}

BinOptions::BinOptions(const PlanningContext& context, const NodeFeatures& features) {
  add_nodes(context, features, *this);
  first_offering = all.size();
  const Snapshot& snapshot = context.cluster.snapshot();
  // Between two types of equal cost a packer takes the earlier, so the pools are added in order of precedence.
  for (const NodePool* pool : karpenter::pools_in_service(snapshot)) {
    if (context.buys_from_pools) add_offerings(context, features, *pool, *this);
  }
  if (!context.plans()) add_group_offerings(context, features, *this);
  for (const NodeEquivalenceClass& each : equivalence_classes) {
    for (const auto& [key, value] : each.node.labels) {
      if (value.empty()) open_keys.insert(key);  // `by_label` takes this for no label
    }
  }
}

std::optional<std::size_t> BinOptions::first_fit(const BitSet& among, const Size& size) const {
  for (std::size_t option = 0; option < all.size(); ++option) {
    if (among.contains(option) && fits_in(size, types[option].capacity)) return option;
  }
  return std::nullopt;
}

const std::map<Symbol, BitSet, ByText>& BinOptions::by_label(Symbol key) {
  const auto [entry, added] = by_label_.try_emplace(key);
  if (!added) return entry->second;
  for (const NodeEquivalenceClass& equivalence_class : equivalence_classes) {
    BitSet& having = entry->second.try_emplace(equivalence_class.node.labels.get(key), all.size()).first->second;
    for (const std::size_t option : equivalence_class.bin_options) having.insert(option);
  }
  return entry->second;
}

BitSet BinOptions::without_label(Symbol key) {
  const auto found = by_label(key).find({});
  return found != by_label(key).end() ? found->second : BitSet(all.size());
}

}  // namespace sim::detail::optimizer
