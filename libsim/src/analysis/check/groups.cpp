// New nodes of node groups. What such a node is comes from the model of the group; whether it may be bought is judged
// here.

#include "analysis/check/rules.hpp"

namespace sim::detail::checker {

void buy_from_group(World& world, autoscaler::GroupState& member, const NewNode& wanted) {
  const auto object = [&](const char* rule, const std::string& message) {
    world.object(rule, "", wanted.name, message);
  };
  const TypeTable& table = world.groups.table(member);
  const std::vector<Offer> offers = world.groups.offers(member);
  const Offer* offer = find_if(offers, [&](const Offer& each) {
    const Market& market = table.markets()[each.market];
    return table.type(each.type).name == wanted.instance_type && market.zone.text() == wanted.zone &&
           market.capacity_type.text() == wanted.capacity_type;
  });
  if (offer == nullptr) return object("Offering", fmt::format("node group {} has no such instance", wanted.pool));
  if (!member.group->autoscaled) object("Pool", fmt::format("nothing scales node group {}", wanted.pool));
  if (++member.nodes > member.group->max_size)
    object("PoolLimit", fmt::format("it takes node group {} past its maximum", wanted.pool));
  check_offering(world, wanted, offer->price);
  const Node node = world.groups.make_node(member, *offer, world.snapshot.symbols.intern(wanted.name));
  world.add_host({.node = node, .round = wanted.round, .starting = true}).take_at_face_value();
}

}  // namespace sim::detail::checker
