// From a request for a node to EC2's answer: first the faults, then capacity, quotas and subnets.

#include "sim/detail/workloads/templates.hpp"

#include "engine/world/world.hpp"

namespace sim::detail {
namespace {

FaultId shortage_behind(const Faults& faults, const TypeTable& table, const Offer& offer) {
  const Market& market = table.markets()[offer.market];
  return faults.shortage_of(market.capacity_type, market.zone, table.type(offer.type).name);
}

}  // namespace

Symbol World::next_node_name(Symbol pool) {
  while (true) {
    const Symbol name = symbols().intern(workloads::generated_name(pool, ++node_serials_[pool]));
    if (!cluster_.find_node(name)) return name;
  }
}

NodeId World::add_node(Node node) {
  NodeId vacant;
  if (vacant_nodes_.empty()) {
    check_node_limit(static_cast<std::int64_t>(nodes_.size()) + 1, most_nodes_);
  } else {
    vacant = vacant_nodes_.back();
    vacant_nodes_.pop_back();
  }
  const NodeId id = cluster_.add_node(std::make_shared<const Node>(std::move(node)), NodePhase::Launched, vacant);
  nodes_.grow_to(id).is_starting = true;
  return id;
}

void World::add_instance(NodeId id, Instance instance) {
  ec2_.attach(id, *instance.table, instance.offer);
  if (instance.table->markets()[instance.offer.market].reservation != nullptr) ++versions_.offerings;
  nodes_[id].has_instance = true;
  instance.when_ready = cluster_[id].node;
  instances_.grow_to(id) = std::move(instance);
}

LaunchResult World::launch(const LaunchRequest& request) {
  const Symbol pool = request.pool->name;
  if (auto denial = faults_.of_pool(Fault::Kind::LaunchDenied, pool))
    return {.failure = std::move(denial), .is_denied = true};
  const TypeTable& table = *request.table;
  const std::optional<Offer> offer = ec2_.launch(table, request.options);
  if (!offer) {
    const Offer& first = request.options.front();
    const Market& market = table.markets()[first.market];
    const Denial denial = ec2_.denial(table, first.type, market);
    return {.failure = Failure{cause_of(denial, table.type(first.type), market, "NodePool " + pool.str()),
                               shortage_behind(faults_, table, first)}};
  }
  const NodeId id = add_node(request.make_node(request.name.empty() ? next_node_name(pool) : request.name, *offer));
  add_instance(id, {request.pool, request.table, *offer});
  return {id, *offer};
}

NodeId World::request_node(const autoscaler::GroupState& group) {
  return add_node({.name = next_node_name(group.group->name), .created = snapshot_.now, .group = group.group->name});
}

LaunchResult World::launch(autoscaler::GroupState& group, NodeId requested) {
  if (auto denial = faults_.of_group(Fault::Kind::LaunchDenied, *group.group))
    return {.failure = std::move(denial), .is_denied = true};
  TypeTable& table = groups_.table(group);
  const std::optional<Offer> offer = groups_.choose(group, ec2_, tie_breaker_);
  if (!offer) {
    Failure failure{groups_.why_no_launch(group, ec2_)};
    for (const Offer& each : groups_.offers(group)) {
      if (!failure.fault) failure.fault = shortage_behind(faults_, table, each);
    }
    return {.failure = std::move(failure)};
  }
  ec2_.launch(table, {&*offer, 1});
  const NodeId id = requested ? requested : request_node(group);
  cluster_.set_node(id, std::make_shared<const Node>(groups_.make_node(group, *offer, cluster_[id].node->name)),
                    NodePhase::Launched);
  add_instance(id, {nullptr, &table, *offer});
  attach_to_group(id);
  return {id, *offer};
}

void World::set_avoided(std::span<const OfferingKey> offerings, bool is_avoided) {
  for (const auto& [capacity_type, zone, type] : offerings) {
    TypeSet& avoided = ec2_.avoided(capacity_type, zone, catalog_.types.size());
    is_avoided ? avoided.insert(type) : avoided.erase(type);
  }
  ++versions_.offerings;
}

bool World::avoid_all_failing(const TypeTable& table) {
  if (!ec2_.learn_denials(table)) return false;
  ++versions_.offerings;
  return true;
}

}  // namespace sim::detail
