#include "sim/detail/cloud/billing.hpp"
#include "sim/detail/cloud/vcpu_quotas.hpp"

#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

/// A plan may round its prices to a millionth of a dollar.
constexpr std::int64_t price_tolerance = 1000;

void check_offering(World& world, const NewNode& wanted, HourlyPrice price) {
  for (const OfferingPattern& each : world.options.unavailable) {
    if (glob_matches(each.capacity_type, wanted.capacity_type) && glob_matches(each.zone, wanted.zone) &&
        glob_matches(each.instance_type, wanted.instance_type))
      world.object("Unavailable", wanted,
                   fmt::format("{}/{}/{} is unavailable", wanted.capacity_type, wanted.zone, wanted.instance_type));
  }
  if (std::abs(price.nano_usd - wanted.price.nano_usd) > price_tolerance)
    world.object("Price", wanted, fmt::format("it costs {} an hour, not {}", price.usd(), wanted.price.usd()));
}

/// The group's model says what the node is. Whether the node may be bought is judged here.
void buy_from_group(World& world, autoscaler::GroupState& member, const NewNode& wanted) {
  const TypeTable& table = world.groups.table(member);
  const std::vector<Offer> offers = world.groups.offers(member);
  const Offer* offer = find_if(offers, [&](const Offer& each) {
    const Market& market = table.markets()[each.market];
    return table.type(each.type).name == wanted.instance_type && market.zone.text() == wanted.zone &&
           market.capacity_type.text() == wanted.capacity_type;
  });
  if (offer == nullptr)
    return world.object("Offering", wanted, fmt::format("node group {} has no such instance", wanted.pool));
  if (!member.group->autoscaled) world.object("Pool", wanted, fmt::format("nothing scales node group {}", wanted.pool));
  if (++member.nodes > member.group->max_size)
    world.object("PoolLimit", wanted, fmt::format("it takes node group {} past its maximum", wanted.pool));
  check_offering(world, wanted, offer->price);
  const Node node = world.groups.make_node(member, *offer, world.snapshot.symbols.intern(wanted.name));
  world.add_host({.node = node, .round = wanted.round, .starting = true}).take_at_face_value();
}

/// Adds the nodes that one plan launches from NodePools, and checks that each can be launched.
class Buyer {
 public:
  explicit Buyer(World& world) : world_(world), snapshot_(world.snapshot), quotas_(snapshot_.account) {
    for (const Host& host : world.hosts) {
      const Labels& labels = host.node.labels;
      quotas_.charge(labels.get(label::instance_type).text(), capacity_type_of(labels), host.node.capacity.cpu / 1000);
      if (!host.leaving) charge_pool(labels.get(label::pool), host.node.capacity, 0);
    }
  }

  void buy(const NewNode& wanted) {
    const NodePool* pool = find_named(snapshot_.pools, symbol(wanted.pool));
    const NodeClass* node_class = pool != nullptr ? find_named(snapshot_.node_classes, pool->node_class) : nullptr;
    if (node_class == nullptr)
      return world_.object("Pool", wanted, fmt::format("NodePool {} or its class is not in the inputs", wanted.pool));
    if (pool->not_ready || node_class->not_ready || pool->terminating || pool->is_static)
      world_.object("Pool", wanted, fmt::format("NodePool {} launches nothing for pending pods", wanted.pool));

    TypeTable& table = table_for(*pool, *node_class);
    const auto type = table.find(wanted.instance_type);
    const Market* market = find_if(table.markets(), [&](const Market& each) {
      const bool spent =
          each.reservation != nullptr && world_.reservations_used[each.reservation->id] >= each.reservation->available;
      return type && !spent && each.zone.text() == wanted.zone && each.capacity_type.text() == wanted.capacity_type &&
             each.types.contains(*type);
    });
    if (!type || market == nullptr) {
      return world_.object("Offering", wanted,
                           fmt::format("NodePool {} has no way to buy a {} {} in {}", wanted.pool, wanted.capacity_type,
                                       wanted.instance_type, wanted.zone));
    }
    check_purchase(wanted, table, *type, *market);
    const Host& host = world_.add_host(build(wanted, *pool, table, *type, *market));
    for (const auto& [key, requirement] : pool->requirements) {
      if (!requirement.allows(host.node.labels.find(key)))
        world_.object("PoolRequirement", wanted,
                      fmt::format("NodePool {} does not allow its value of {}", wanted.pool, key));
    }
    Resources capacity = table.capacity(*type);
    capacity.memory = std::min(capacity.memory, host.node.capacity.memory);
    for (const Symbol name : charge_pool(pool->name, capacity, wanted.round))
      world_.object("PoolLimit", wanted, fmt::format("it takes NodePool {} past its limit on {}", wanted.pool, name));
    if (world_.knows_free_addresses) check_addresses(wanted, table.node_class(), market->zone);
  }

 private:
  Symbol symbol(std::string_view text) { return snapshot_.symbols.intern(text); }

  TypeTable& table_for(const NodePool& pool, NodeClass node_class) {
    node_class.kubelet = pool.kubelet.value_or(node_class.kubelet);
    node_class.edited |= pool.kubelet.has_value();
    const auto [entry, added] = world_.pool_tables.try_emplace(
        pool.name, world_.catalog, std::move(node_class), snapshot_.karpenter, snapshot_.account, snapshot_.symbols);
    if (added) entry->second.apply(overlays_of(snapshot_), pool);
    return entry->second;
  }

  void check_purchase(const NewNode& wanted, const TypeTable& table, std::size_t type, const Market& market) {
    check_offering(world_, wanted, table.price(type, market));
    if (market.reservation != nullptr) {
      ++world_.reservations_used[market.reservation->id];
      return;
    }
    if (!quotas_.allows(table.type(type), market.capacity_type))
      world_.object(
          "VcpuQuota", wanted,
          fmt::format("it exceeds the EC2 quota {}", vcpu_quota_code(wanted.instance_type, market.capacity_type)));
    quotas_.charge(wanted.instance_type, market.capacity_type, table.type(type).vcpus);
  }

  Host build(const NewNode& wanted, const NodePool& pool, TypeTable& table, std::size_t type, const Market& market) {
    Host host{.node = {.name = symbol(wanted.name), .labels = table.labels(type), .taints = pool.taints},
              .round = wanted.round,
              .starting = true};
    Labels& labels = host.node.labels;
    labels.fill_from(market.labels);
    labels.fill_from(pool.labels);
    labels.fill_from({{label::pool, pool.name},
                      {label::node_class, pool.node_class},
                      {label::registered, value::yes},
                      {label::initialized, value::yes}});
    add_joining_labels(host.node);
    for (const auto& [key, value] : wanted.chosen_labels) {
      if (may_choose(pool, symbol(key))) labels.try_emplace(symbol(key), symbol(value));
    }
    labels.try_emplace(label::tenancy, pool.requirements.allows(label::tenancy, value::default_name)
                                           ? value::default_name
                                           : symbol("dedicated"));
    for (const auto& [key, requirement] : pool.requirements) {
      if (!labels.contains(key) && table.column(key) == nullptr && !requirement.allows_absence())
        guess_label(host, key, requirement, wanted);
    }

    Node estimate;
    no_evidence_.equip(estimate, table, type);
    world_.observed_capacity.equip(host.node, table, type);
    host.best_case = estimate.allocatable;
    host.best_case.memory += std::max<std::int64_t>(host.node.capacity.memory - estimate.capacity.memory, 0);
    host.best_case.raise_to(host.node.allocatable);
    for (const auto& [driver, limit] : estimate.attach_limits)
      host.best_case_attach_limits[driver] = std::max(limit, host.node.attach_limits.get(driver));
    return host;
  }

  /// Karpenter also picks a value for a custom label on which some pod has `NotIn`.
  [[nodiscard]] bool may_choose(const NodePool& pool, Symbol key) const {
    return find_type_label(key) == nullptr &&
           (key == label::tenancy || pool.requirements.find(key) != nullptr || world_.directory.is_avoided(key));
  }

  /// Gives the label the value that suits most of the node's pods.
  void guess_label(Host& host, Symbol key, const Requirement& requirement, const NewNode& wanted) {
    std::vector<const PodSpec*> specs;
    std::vector<Symbol> options = requirement.values();
    options.push_back(
        symbol(std::to_string(std::min(std::max<std::int64_t>(requirement.low(), 0), requirement.high()))));
    for (const PodRef& ref : wanted.pods) {
      const Guest* guest = world_.find_guest(ref.name);
      if (guest == nullptr) continue;
      const PodSpec& spec = *specs.emplace_back(guest->pod->spec.get());
      if (spec.node_selector.contains(key)) options.push_back(spec.node_selector.get(key));
      for (const NodeTerm& term : spec.required_nodes) {
        if (const Requirement* named = term.labels.find(key)) append(options, named->values());
      }
    }
    std::erase_if(options, [&](Symbol option) { return !requirement.allows(option); });
    if (options.empty()) return;
    const auto content_pods = [&](Symbol option) {
      return std::ranges::count_if(specs, [&](const PodSpec* spec) {
        const auto allows = [&](const NodeTerm& term) { return term.labels.allows(key, option); };
        return spec->node_selector.get(key, option) == option &&
               (spec->required_nodes.empty() || std::ranges::any_of(spec->required_nodes, allows));
      });
    };
    host.node.labels[key] = std::ranges::max(options, {}, content_pods);
    host.guessed_labels.insert(key);
  }

  /// Returns the limits that are now exceeded. Karpenter applies a limit on `nodes` only between decisions.
  std::vector<Symbol> charge_pool(Symbol name, const Resources& capacity, int round) {
    const NodePool* pool = find_named(snapshot_.pools, name);
    if (pool == nullptr) return {};
    Resources& total = pool_capacity_[name] += capacity;
    std::map<int, std::int64_t>& nodes_by_round = pool_nodes_[name];
    std::int64_t nodes_before = 0;
    for (const auto& [other, nodes] : nodes_by_round) nodes_before += other < round ? nodes : 0;
    std::vector<Symbol> exceeded;
    for (const auto& [resource_name, limit] : pool->limits) {
      const bool over = resource_name == resource::nodes ? nodes_before >= limit : total.get(resource_name) > limit;
      if (over) exceeded.push_back(resource_name);
    }
    ++nodes_by_round[round];
    return exceeded;
  }

  /// A node takes an address, and so does each of its pods. What the CNI keeps warm comes on top.
  void check_addresses(const NewNode& wanted, const NodeClass& node_class, Symbol zone) {
    std::vector<Symbol> subnets;
    std::int64_t free = 0;
    for (const Subnet& subnet : snapshot_.account.subnets) {
      if (subnet.zone != zone || std::ranges::count(node_class.subnets, subnet.id, &NodeClass::Subnet::id) == 0)
        continue;
      subnets.push_back(subnet.id);
      free += subnet.free_addresses;
    }
    std::int64_t& taken = addresses_[subnets];
    taken += 1 + std::ranges::count_if(wanted.pods, [&](const PodRef& ref) {
               const Guest* guest = world_.find_guest(ref.name);
               return guest != nullptr && !guest->pod->spec->host_network;
             });
    if (!subnets.empty() && taken > free)
      world_.object("Subnet", wanted,
                    fmt::format("the new nodes in {} need {} addresses, and {} are free", zone, taken, free));
  }

  World& world_;
  Snapshot& snapshot_;
  ObservedCapacity no_evidence_{Snapshot{}};
  VcpuQuotas quotas_;
  std::map<Symbol, Resources> pool_capacity_;
  std::map<Symbol, std::map<int, std::int64_t>> pool_nodes_;
  std::map<std::vector<Symbol>, std::int64_t> addresses_;
};

}  // namespace

void buy_nodes(World& world, const Plan& plan) {
  Buyer buyer(world);
  HourlyPrice total;
  for (const NewNode& node : plan.new_nodes) {
    const Symbol pool = world.snapshot.symbols.intern(node.pool);
    autoscaler::GroupState* group = find_named(world.snapshot.pools, pool) == nullptr ? world.groups.of(pool) : nullptr;
    if (world.find_host(node.name) != nullptr) {
      world.object("Node", node, "another node has that name");
    } else if (group != nullptr) {
      buy_from_group(world, *group, node);
    } else {
      buyer.buy(node);
    }
    total += node.price;
  }
  if (plan.lower_bound.nano_usd > total.nano_usd + price_tolerance)
    world.object("Price", "", "", fmt::format("its lower bound, {}, is above its own cost", plan.lower_bound.usd()));
  if (std::abs(total.nano_usd - plan.added_cost.nano_usd) > price_tolerance * (std::ssize(plan.new_nodes) + 1)) {
    world.object("Price", "", "",
                 fmt::format("the new nodes cost {} an hour together, not {}", total.usd(), plan.added_cost.usd()));
  }
}

}  // namespace sim::detail::checker
