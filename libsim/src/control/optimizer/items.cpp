#include "control/optimizer/items.hpp"

#include "sim/detail/karpenter/eligibility.hpp"
#include "sim/detail/rules/volumes.hpp"

namespace sim::detail::optimizer {
namespace {

class ItemBuilder {
 public:
  ItemBuilder(const PlanningContext& context, const NodeFeatures& features, const BinOptions& bin_options)
      : context_(context),
        features_(features),
        bin_options_(bin_options),
        storage_(context.cluster.storage()),
        plain_(context.cluster.shapes().size()),
        items_{context.cluster.shapes()} {}

  Items build(std::span<const PodId> pods) && {
    for (const PodId id : pods) {
      const PodState& pod = context_.cluster[id];
      if (context_.plans() && !pod.claims.empty() && claim_problem(storage_, pod)) continue;
      GroupId& group = pod.claims.empty()
                           ? plain_[pod.shape]
                           : mounting_[{pod.shape, classes_for(pod.claims), features_.size_of(context_.cluster, id)}];
      if (!group) group = open_group(id);
      items_.groups[group.index()].pods.push_back(id);
      ++items_.gangs[group.index()].count;
    }
    return std::move(items_);
  }

 private:
  using GroupId = Id<Group>;

  template <class Test>
  [[nodiscard]] BitSet classes_where(Test test) const {
    const std::vector<NodeEquivalenceClass>& classes = bin_options_.equivalence_classes;
    return BitSet::full(classes.size()).where([&](std::size_t i) { return test(classes[i]); });
  }

  [[nodiscard]] BitSet classes_for(const std::vector<ClaimId>& claims) const {
    return classes_where([&](const NodeEquivalenceClass& each_class) {
      const auto is_out_of_reach = [&](ClaimId id) {
        const ClaimState& state = storage_[id];
        // For a bound, a volume that the simulation provisioned could have been provisioned elsewhere.
        const bool fixed = state.volume && (context_.plans() || !state.claim->volume.empty());
        return fixed && !(reaches(state.volume->node_affinity, each_class.node.labels) &&
                          zone_labels_agree(*state.volume, each_class.node.labels));
      };
      return std::ranges::none_of(claims, is_out_of_reach) &&
             (!context_.plans() || plan_bindings(storage_, claims, each_class.node));
    });
  }

  const BitSet& options_in(const BitSet& equivalence_classes) {
    const auto [entry, added] = options_in_.try_emplace(equivalence_classes, bin_options_.all.size());
    BitSet& bin_options = entry->second;
    if (added) {
      equivalence_classes.for_each([&](std::size_t each_class) {
        for (const std::size_t option : bin_options_.equivalence_classes[each_class].bin_options)
          bin_options.insert(option);
      });
    }
    return bin_options;
  }

  GroupId open_group(PodId id) {
    const PodState& pod = context_.cluster[id];
    const Shape& shape = items_.shapes[pod.shape];
    const PodSpec& spec = *shape.spec;
    const bool may_launch = !context_.plans() || !karpenter::validate_pod(spec);
    BitSet equivalence_classes = classes_where([&](const NodeEquivalenceClass& each_class) {
      return (may_launch || each_class.node_template == nullptr) && !check_node_traits(spec, each_class.node) &&
             !ports_clash(shape.ports, each_class.daemon_ports);
    });
    if (!pod.claims.empty()) equivalence_classes &= classes_for(pod.claims);
    Gang gang{.groups = {items_.groups.size()},
              .size = features_.size_of(context_.cluster, id),
              .bin_options = options_in(equivalence_classes)};
    for (std::size_t option = 0; option < bin_options_.first_offering && !shape.ports.empty(); ++option) {
      if (ports_clash(shape.ports, context_.cluster[bin_options_.all[option].node].usage.ports))
        gang.bin_options.erase(option);
    }
    items_.gangs.push_back(std::move(gang));
    items_.groups.push_back({.shape = pod.shape});
    return GroupId(items_.groups.size() - 1);
  }

  const PlanningContext& context_;
  const NodeFeatures& features_;
  const BinOptions& bin_options_;
  const Storage& storage_;
  IdVector<ShapeId, GroupId> plain_;
  std::map<std::tuple<ShapeId, BitSet, Size>, GroupId> mounting_;
  std::map<BitSet, BitSet> options_in_;
  Items items_;
};

}  // namespace

packing::Count room_on(const Gang& gang, std::size_t option, const BinOptions& bin_options) {
  const Size& capacity = bin_options.types[option].capacity;
  if (!gang.bin_options.contains(option) || !fits_in(gang.size, capacity)) return 0;
  packing::Count room = gang.count;
  for (std::size_t d = 0; d < capacity.size() && option < bin_options.first_offering; ++d) {
    if (gang.size[d] > 0) room = std::min(room, capacity[d] / gang.size[d]);
  }
  return room;
}

packing::Count room_in(const Gang& gang, const BitSet& options, const BinOptions& bin_options) {
  packing::Count room = 0;
  for (std::size_t option = 0; option < bin_options.all.size() && room < gang.count; ++option) {
    if (options.contains(option)) room += room_on(gang, option, bin_options);
  }
  return std::min(room, gang.count);
}

std::vector<Symbol> affinity_keys(const Shape& shape) {
  std::vector<Symbol> keys;
  for (const AffinityTerm& term : shape.spec->affinity) {
    if (term.required() && !term.anti && !contains(keys, term.topology_key)) keys.push_back(term.topology_key);
  }
  return keys;
}

Items make_items(const PlanningContext& context, const NodeFeatures& features, const BinOptions& bin_options,
                 std::span<const PodId> pods) {
  return ItemBuilder(context, features, bin_options).build(pods);
}

}  // namespace sim::detail::optimizer
