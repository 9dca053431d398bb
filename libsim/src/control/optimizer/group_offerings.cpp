// What the node groups can launch, as bin types for the bound.

#include "sim/detail/workloads/templates.hpp"

#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "control/optimizer/bin_options.hpp"

namespace sim::detail::optimizer {

void add_group_offerings(const PlanningContext& context, const NodeFeatures& features, BinOptions& bin_options) {
  const Symbol placeholder = context.symbols.intern("(new node)");
  for (const autoscaler::GroupState& group_state : context.groups->all()) {
    if (!group_state.can_scale()) continue;
    std::int64_t left = group_state.group->max_size;
    for (const NodeId id : context.cluster.nodes()) {
      const NodeState& state = context.cluster[id];
      if (state.phase != NodePhase::Gone && state.node->group == group_state.group->name &&
          !context.optional_nodes.contains(id))
        --left;
    }
    bin_options.supplies.push_back(
        {fmt::format("the maximum of node group {}", group_state.group->name), std::max<std::int64_t>(left, 0)});
    for (const Offer& offer : context.groups->offers(group_state)) {
      const Node node = context.groups->make_node(group_state, offer, placeholder);
      NodeEquivalenceClass equivalence_class{
          .node = {.labels = relevant_labels(node.labels, features), .taints = node.taints},
          .bin_options = {bin_options.all.size()}};
      Resources room = node.allocatable;
      for (std::size_t i = 0; i < context.daemons.size(); ++i) {
        if (workloads::daemon_belongs_on(context.daemons[i], node))
          room -= context.cluster.shapes()[context.cluster.shapes().of_template(i)].requests;
      }
      packing::BinType type{.name = fmt::format("{}/{}", group_state.group->name, bin_options.all.size()),
                            .capacity = features.capacity_of(node, room),
                            .cost = offer.billed(context.groups->table(group_state)).nano_usd,
                            .uses = {{bin_options.supplies.size() - 1, 1}}};
      for (packing::Amount& amount : type.capacity) amount = std::max<packing::Amount>(amount, 0);
      bin_options.all.push_back({.equivalence_class = bin_options.equivalence_classes.size(), .offer = offer});
      bin_options.equivalence_classes.push_back(std::move(equivalence_class));
      bin_options.types.push_back(std::move(type));
    }
  }
}

}  // namespace sim::detail::optimizer
