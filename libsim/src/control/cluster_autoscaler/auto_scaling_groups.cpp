#include "control/cluster_autoscaler/auto_scaling_groups.hpp"

#include "control/cluster_autoscaler/templates.hpp"

namespace sim::detail::autoscaler {
namespace {

Symbol next_capacity_type(const GroupState& state) {
  const NodeGroup& group = *state.group;
  const std::int64_t on_demand = group.on_demand_share(state.nodes + 1);
  const bool never = group.on_demand_base == 0 && group.on_demand_percent == 0;
  return !never && (state.on_demand_nodes < on_demand || group.on_demand_percent == 100) ? value::on_demand
                                                                                         : value::spot;
}

}  // namespace

void GroupState::count(const Node& node, int change) {
  nodes += change;
  by_zone[node.labels.get(label::zone)] += change;
  on_demand_nodes += capacity_type_of(node.labels) != value::spot ? change : 0;
}

AutoScalingGroups::AutoScalingGroups(Snapshot& snapshot, std::shared_ptr<TypeCache> type_cache,
                                     const ObservedCapacity& observed_capacity)
    : snapshot_(snapshot), type_cache_(std::move(type_cache)), observed_capacity_(observed_capacity) {
  auto groups = map_to_vector(snapshot.node_groups, [](const NodeGroup& each) { return &each; });
  std::ranges::sort(groups, ByText{}, &NodeGroup::name);
  for (const NodeGroup* group : groups)
    states_.push_back({.group = group, .pool = {.name = group->name}, .target = group->desired_size});
  for (const Node& node : snapshot.nodes) {
    GroupState* state = of(node.group);
    if (state == nullptr) continue;
    state->count(node, 1);
    if (!node.presumed && node.ready &&
        (state->sample_node == nullptr || node.name.text() < state->sample_node->name.text()))
      state->sample_node = &node;
  }
  for (GroupState& state : states_) state.target = std::max(state.target, state.nodes);
}

const GroupState* AutoScalingGroups::of(Symbol group) const {
  if (group.empty()) return nullptr;
  const auto found =
      std::ranges::lower_bound(states_, group, ByText{}, [](const GroupState& each) { return each.group->name; });
  return found != states_.end() && found->group->name == group ? &*found : nullptr;
}

NodeClass node_class_of(const NodeGroup& group) {
  // It has no name, and no node is its twin by one.
  NodeClass setup{.family = group.family, .kubelet = {.max_pods = group.max_pods}, .edited = true};
  if (group.disk_bytes) setup.block_devices.push_back({.bytes = group.disk_bytes, .root = true, .ebs = group.disk});
  return setup;
}

void relabel(Node& node, const NodeGroup& before, const NodeGroup& after) {
  for (const auto& [key, value] : before.labels) node.labels.erase(key);
  for (const auto& [key, value] : after.labels) node.labels[key] = value;
  std::erase_if(node.taints,
                [&](const Taint& each) { return contains(before.taints, each) || contains(after.taints, each); });
  append(node.taints, after.taints);
}

void AutoScalingGroups::note_change(const NodeGroup& before, const NodeGroup& after) {
  GroupState& state = *of(before.name);
  earlier_tables_.push_back(std::move(tables_[&state]));
  if (state.sample_node == nullptr) return;
  Node& sample = edited_samples_.emplace_back(*state.sample_node);
  relabel(sample, before, after);
  // `make_node` copies the size of a sample only if that is of the same type.
  if (std::tie(before.family, before.disk_bytes, before.max_pods) !=
      std::tie(after.family, after.disk_bytes, after.max_pods))
    sample.labels.erase(label::instance_type);
  state.sample_node = &sample;
}

TypeTable& AutoScalingGroups::table(const GroupState& state) const {
  std::unique_ptr<TypeTable>& table = tables_[&state];
  if (table) return *table;
  const NodeGroup& group = *state.group;
  NodeClass setup = node_class_of(group);
  for (const Symbol zone : group.zones) {
    const Subnet* subnet = find_if(snapshot_.account.subnets, [&](const Subnet& each) {
      return each.zone == zone && contains(group.subnets, each.id);
    });
    setup.subnets.push_back(subnet != nullptr ? NodeClass::Subnet{subnet->id, zone, subnet->zone_id}
                                              : NodeClass::Subnet{.zone = zone});
  }
  table = std::make_unique<TypeTable>(type_cache_, std::move(setup), KarpenterSettings{}, snapshot_.account,
                                      snapshot_.symbols);
  return *table;
}

std::vector<Offer> AutoScalingGroups::offers_as(const GroupState& state, Symbol capacity_type) const {
  const TypeTable& types = table(state);
  std::vector<Offer> offers;
  for (const Symbol name : state.group->instance_types) {
    const auto type = static_cast<std::uint32_t>(types.find(name.text()).value_or(0));
    for (std::uint32_t i = 0; i < types.markets().size(); ++i) {
      const Market& market = types.markets()[i];
      if (market.capacity_type == capacity_type && market.types.contains(type))
        offers.push_back({types.price(type, market), type, i});
    }
  }
  if (capacity_type == value::spot || state.group->takes_cheapest_type) std::sort(offers.begin(), offers.end());
  return offers;
}

std::vector<Offer> AutoScalingGroups::offers(const GroupState& state) const {
  const NodeGroup& group = *state.group;
  std::vector<Offer> all;
  if (group.on_demand_base > 0 || group.on_demand_percent > 0) all = offers_as(state, value::on_demand);
  if (group.on_demand_percent < 100) append(all, offers_as(state, value::spot));
  return all;
}

std::optional<Offer> AutoScalingGroups::choose(const GroupState& state, const Ec2& ec2, TieBreaker& tie_breaker) const {
  const TypeTable& types = table(state);
  const std::vector<Offer> offers = offers_as(state, next_capacity_type(state));
  std::optional<Offer> best;
  std::int64_t fewest = 0;
  std::size_t ties = 0;
  for (const Symbol zone : state.group->zones) {
    const Offer* offer = find_if(offers, [&](const Offer& each) {
      const Market& market = types.markets()[each.market];
      return market.zone == zone && ec2.in_stock(types, market).contains(each.type) &&
             ec2.denial(types, each.type, market) == Denial::None;
    });
    if (offer == nullptr || (best && state.by_zone.get(zone) > fewest)) continue;
    if (!best || state.by_zone.get(zone) < fewest) ties = 0;
    fewest = state.by_zone.get(zone);
    if (tie_breaker.replaces_choice(++ties)) best = *offer;
  }
  return best;
}

Cause AutoScalingGroups::why_no_launch(const GroupState& state, const Ec2& ec2) const {
  const TypeTable& types = table(state);
  const NodeGroup& group = *state.group;
  const Symbol capacity_type = next_capacity_type(state);
  const std::vector<Offer> offers = offers_as(state, capacity_type);
  for (const Offer& offer : offers) {
    const Market& market = types.markets()[offer.market];
    if (!ec2.in_stock(types, market).contains(offer.type)) continue;
    return cause_of(ec2.denial(types, offer.type, market), types.type(offer.type), market,
                    fmt::format("node group {}", group.name));
  }
  return {PendingReason::NoCapacity, fmt::format("node group {} needs {} {} in {}, which {}", group.name, capacity_type,
                                                 list_some(group.instance_types), list_some(group.zones),
                                                 offers.empty() ? "the catalog does not offer" : "is unavailable")};
}

Node AutoScalingGroups::make_node(const GroupState& state, const Offer& offer, Symbol name) const {
  TypeTable& types = table(state);
  const NodeGroup& group = *state.group;
  const Market& market = types.markets()[offer.market];
  const TagTemplate told = read_tags(group, snapshot_.symbols);
  Node node{.name = name, .provider_id = name.str(), .taints = group.taints, .group = group.name};
  const Labels of_type = types.labels(offer.type);
  for (const Symbol key : {label::instance_type, label::arch, label::os, label::region}) {
    if (of_type.contains(key)) node.labels[key] = of_type.get(key);
  }
  node.labels.fill_from({{label::zone, market.zone}, {label::zone_id, market.zone_id}});
  if (!group.managed && market.capacity_type == value::spot) node.labels[label::unlabelled_spot] = value::yes;
  if (group.managed)
    node.labels[label::eks_capacity_type] =
        snapshot_.symbols.intern(market.capacity_type == value::spot ? "SPOT" : "ON_DEMAND");
  if (!group.label_name.empty()) node.labels[group.managed ? label::eks_group : label::eksctl_group] = group.label_name;
  add_joining_labels(node);
  node.labels.fill_from(group.labels);
  observed_capacity_.set_capacity(node, types, offer.type);

  // A running node shows what the others get. Without one, the tags are taken to be true.
  const Node* sample_node = state.sample_node;
  node.labels.fill_from(sample_node != nullptr ? sample_node->labels : told.labels);
  const ClusterAutoscalerSettings& settings = snapshot_.cluster_autoscaler;
  for (const Taint& taint : sample_node != nullptr ? sanitized_taints(*sample_node, settings) : told.taints) {
    if (!contains(node.taints, taint)) node.taints.push_back(taint);
  }
  std::erase_if(node.taints, [&](const Taint& taint) { return is_startup_taint(taint, settings); });
  if (sample_node != nullptr && sample_node->labels.get(label::instance_type) == of_type.get(label::instance_type)) {
    std::tie(node.capacity, node.allocatable) = std::tie(sample_node->capacity, sample_node->allocatable);
    return node;
  }
  for (const auto& [resource_name, amount] : told.resources) {
    const bool is_known = resource_name == resource::ephemeral_storage ? group.disk_bytes.has_value()
                                                                       : node.capacity.get(resource_name) > 0;
    if (is_known) continue;
    node.capacity.set(resource_name, amount);
    node.allocatable.set(resource_name, amount);
  }
  return node;
}

}  // namespace sim::detail::autoscaler
