// New nodes of node groups. What such a node is comes from the model of the group; whether it may be bought is judged
// here.

#include "analysis/check/world.hpp"
#include "control/autoscaler/fleet.hpp"

namespace sim::detail::checker {

void buy_from_groups(World& world, const Catalog& catalog, const Options& options,
                     std::span<const NewNode* const> nodes) {
  if (nodes.empty()) return;
  Snapshot& snapshot = world.snapshot;
  const Machines machines(world.evidence);
  autoscaler::Fleet fleet(snapshot, catalog, machines);
  for (const NewNode* wanted : nodes) {
    const auto object = [&](const char* rule, const std::string& message) {
      world.object(rule, "", wanted->name, message);
    };
    autoscaler::Member& member = *fleet.of(snapshot.symbols.intern(wanted->pool));
    const TypeTable& table = fleet.table(member);
    const std::vector<Offer> offers = fleet.offers(member);
    const Offer* offer = find_if(offers, [&](const Offer& each) {
      const Market& market = table.markets()[each.market];
      return table.type(each.type).name == wanted->instance_type && market.zone.text() == wanted->zone &&
             market.capacity_type.text() == wanted->capacity_type;
    });
    if (offer == nullptr || world.host_by_name.contains(wanted->name)) {
      object(offer == nullptr ? "Offering" : "Node",
             offer == nullptr ? fmt::format("node group {} has no such instance", wanted->pool)
                              : "another node has that name");
      continue;
    }
    if (!member.group->autoscaled) object("Pool", fmt::format("nothing scales node group {}", wanted->pool));
    if (++member.nodes > member.group->max_size)
      object("PoolLimit", fmt::format("it takes node group {} past its maximum", wanted->pool));
    check_offering(world, options, *wanted, offer->price);
    Host& host =
        world.hosts.emplace_back(Host{.node = fleet.make_node(member, *offer, snapshot.symbols.intern(wanted->name)),
                                      .round = wanted->round,
                                      .starting = true});
    host.best_case = host.node.allocatable;
    host.best_case_attach_limits = host.node.attach_limits;
    world.host_by_name[wanted->name] = &host;
  }
}

}  // namespace sim::detail::checker
