// What the node groups can launch, as bin types for the bound.

#include "sim/control/workloads/templates.hpp"

#include "control/autoscaler/fleet.hpp"
#include "control/optimizer/sites.hpp"

namespace sim::detail::optimizer {

void add_group_offerings(const Setting& setting, const Needs& needs, Sites& sites) {
  const Symbol placeholder = setting.symbols.intern("(new node)");
  for (const autoscaler::Member& member : setting.fleet->members()) {
    if (!member.can_scale()) continue;
    std::int64_t left = member.group->max_size;
    for (const NodeId id : setting.cluster.nodes()) {
      const NodeState& state = setting.cluster[id];
      if (state.phase != NodePhase::Gone && state.node->group == member.group->name &&
          !setting.optional_nodes.contains(id))
        --left;
    }
    sites.supplies.push_back(
        {fmt::format("the maximum of node group {}", member.group->name), std::max<std::int64_t>(left, 0)});
    for (const Offer& offer : setting.fleet->offers(member)) {
      const Node node = setting.fleet->make_node(member, offer, placeholder);
      Look look{.node = {.labels = project(node.labels, needs), .taints = node.taints}, .sites = {sites.all.size()}};
      Resources room = node.allocatable;
      for (std::size_t i = 0; i < setting.daemons.size(); ++i) {
        if (workloads::daemon_belongs_on(setting.daemons[i], node))
          room -= setting.cluster.shapes()[setting.cluster.shapes().of_template(i)].requests;
      }
      packing::BinType type{.name = fmt::format("{}/{}", member.group->name, sites.all.size()),
                            .capacity = needs.size_of(room),
                            .cost = offer.price.nano_usd,
                            .uses = {{sites.supplies.size() - 1, 1}}};
      for (packing::Amount& amount : type.capacity) amount = std::max<packing::Amount>(amount, 0);
      sites.all.push_back({.look = sites.looks.size(), .offer = offer});
      sites.looks.push_back(std::move(look));
      sites.types.push_back(std::move(type));
    }
  }
}

}  // namespace sim::detail::optimizer
