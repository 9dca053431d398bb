#include "engine/timed/series.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

bool takes_in(const OfferingPattern& pattern, Symbol capacity_type, Symbol zone, std::string_view type) {
  return glob_matches(pattern.capacity_type, capacity_type.text()) && glob_matches(pattern.zone, zone.text()) &&
         (pattern.instance_type == "*" || glob_matches(pattern.instance_type, type));
}

/// As the scenario writes it.
std::string name_of_fault(const ScenarioEvent::Action& action) {
  const auto of_pools = [](const char* word, const std::string& pools) {
    return word + (pools == "*" ? "" : " " + pools);
  };
  if (const auto* outage = std::get_if<ScenarioEvent::Unavailable>(&action))
    return "unavailable " + to_string(outage->offerings);
  if (const auto* denial = std::get_if<ScenarioEvent::DenyLaunches>(&action))
    return of_pools("denyLaunches", denial->pools);
  if (const auto* failure = std::get_if<ScenarioEvent::FailJoins>(&action))
    return of_pools("failJoins", failure->pools);
  return "loseZone " + std::get<ScenarioEvent::LoseZone>(action).zone;
}

std::shared_ptr<const Blame> for_losing(const std::string& what, const std::string& fault) {
  return std::make_shared<const Blame>(
      Blame{{PendingReason::NoCapacity, fmt::format("its node {}, and no other had room", what)}, fault});
}

}  // namespace

/// Interruptions have a generator of their own, so that a change of a delay does not move them.
Cloud::Cloud(TimedRun& world) : world_(world), sampler_(~world.engine.options().seed.value_or(0)) {}

void Cloud::begin() {
  world_.ec2.set_shortage(
      [this](const InstanceType& type, const Market& market) { return shortage_of(type, market) != nullptr; });
  for (const SpotMarket::Pool& pool : world_.scenario.spot.pools) {
    Stock& stock = stocks_.emplace_back(Stock{&pool, "pool " + to_string(pool.offerings)});
    world_.events.at({}, [this, &stock] { follow(stock); });
  }
  follow_prices(0);
}

bool Cloud::covers(const OfferingPattern& pattern, NodeId id) const {
  const Labels& labels = karpenter::NodeView(world_.cluster[id]).labels();
  return takes_in(pattern, capacity_type_of(labels), labels.get(label::zone), labels.get(label::instance_type).text());
}

void Cloud::begin_fault(const ScenarioEvent& event) {
  const std::string name = faults_.emplace_back(Fault{&event, name_of_fault(event.action)}).name;
  world_.recorder.note(Happening::FaultBegan, name);
  if (const auto* loss = std::get_if<ScenarioEvent::LoseZone>(&event.action)) {
    for (const NodeId id : world_.cluster.nodes()) {
      if (world_.nodes[id].bill && covers({.zone = loss->zone}, id))
        world_.nodes.lose(id, {"ZoneLost", for_losing("was lost with its zone", name)});
    }
  }
  if (!event.lasts) return;
  world_.events.after(*event.lasts, [this, &event, name] {
    std::erase_if(faults_, [&](const Fault& each) { return each.event == &event; });
    world_.recorder.note(Happening::FaultEnded, name);
  });
}

template <class Kind>
const Cloud::Fault* Cloud::fault_of_pool(Symbol pool) const {
  return find_if(faults_, [&](const Fault& each) {
    const Kind* kind = std::get_if<Kind>(&each.event->action);
    return kind != nullptr && glob_matches(kind->pools, pool.text());
  });
}

std::shared_ptr<const Blame> Cloud::why_it_is_denied(Symbol pool) const {
  const Fault* fault = fault_of_pool<ScenarioEvent::DenyLaunches>(pool);
  if (fault == nullptr) return nullptr;
  return std::make_shared<const Blame>(Blame{
      {PendingReason::LaunchDenied,
       fmt::format("a policy denies the launches of {} (UnauthorizedOperation), whatever their type or zone", pool)},
      fault->name});
}

std::shared_ptr<const Blame> Cloud::why_it_never_joins(Symbol pool) const {
  const Fault* fault = fault_of_pool<ScenarioEvent::FailJoins>(pool);
  if (fault == nullptr) return nullptr;
  return std::make_shared<const Blame>(
      Blame{{PendingReason::NodeNeverJoined,
             fmt::format("an instance of {} was launched, and is paid for, but never joins", pool)},
            fault->name});
}

const std::string* Cloud::shortage_of(const InstanceType& type, const Market& market) const {
  const auto takes = [&](const OfferingPattern& pattern) {
    return takes_in(pattern, market.capacity_type, market.zone, type.name);
  };
  for (const Fault& fault : faults_) {
    const auto* outage = std::get_if<ScenarioEvent::Unavailable>(&fault.event->action);
    const auto* loss = std::get_if<ScenarioEvent::LoseZone>(&fault.event->action);
    if ((outage != nullptr && takes(outage->offerings)) || (loss != nullptr && takes({.zone = loss->zone})))
      return &fault.name;
  }
  const Stock* spent = find_if(stocks_, [&](const Stock& each) {
    return static_cast<double>(each.users.size() + 1) > each.instances && takes(each.pool->offerings);
  });
  return spent != nullptr ? &spent->name : nullptr;
}

void Cloud::note_failure(const Blame& blame, std::span<const PodId> pods, Duration until) {
  failures_[blame.cause.reason] = {blame.fault, until};
  const auto plain = std::make_shared<const Blame>(blame);
  for (const PodId pod : pods) {
    const ClaimId* tied = find_if(world_.cluster[pod].claims, [&](ClaimId claim) {
      const std::shared_ptr<const Volume>& volume = world_.cluster.storage()[claim].volume;
      return volume && !volume->node_affinity.empty();
    });
    if (tied == nullptr || blame.cause.reason != PendingReason::NoCapacity) {
      world_.pods.blame(pod, plain);
      continue;
    }
    const std::string message = fmt::format("the volume of its claim {} ties it to a zone, and {}",
                                            world_.cluster.storage()[*tied].name, blame.cause.message);
    world_.pods.blame(
        pod, std::make_shared<const Blame>(Blame{{PendingReason::VolumeZoneHasNoCapacity, message}, blame.fault}));
  }
}

std::string Cloud::fault_behind(PendingReason reason) const {
  const bool lacks_a_zone =
      reason == PendingReason::VolumeZoneHasNoCapacity || reason == PendingReason::SpreadCannotBeMet;
  const auto found = failures_.find(lacks_a_zone ? PendingReason::NoCapacity : reason);
  return found != failures_.end() && found->second.second >= world_.now() ? found->second.first : "";
}

void Cloud::note_instance(NodeId id) {
  for (Stock& stock : stocks_) {
    if (covers(stock.pool->offerings, id)) stock.users.push_back(id);
  }
  const std::vector<SpotMarket::InterruptionRate>& rates = world_.scenario.spot.interruptions;
  if (rates.empty() || !covers({.capacity_type = "spot"}, id)) return;
  const std::string type = karpenter::NodeView(world_.cluster[id]).labels().get(label::instance_type).str();
  const auto [known, added] = interruption_rates_.try_emplace(type);
  if (added) {
    const auto* rate = find_if(rates, [&](const SpotMarket::InterruptionRate& each) {
      return glob_matches(each.region, world_.catalog.region) && glob_matches(each.instance_type, type);
    });
    known->second = rate != nullptr ? -std::log1p(-std::min(rate->monthly, 1 - 1e-12)) * rate->scale : 0;
    if (rate == nullptr)
      world_.warnings.add(
          fmt::format("spot types with no rate of interruption in {} are never interrupted", world_.catalog.region),
          type);
  }
  if (known->second > 0)
    world_.nodes.later(id, sampler_.lifetime(known->second), [this, id] { give_notice(id, "interruptions"); });
}

void Cloud::forget_instance(NodeId id) {
  for (Stock& stock : stocks_) std::erase(stock.users, id);
}

void Cloud::interrupt(const ScenarioEvent::Interrupt& wanted) {
  std::vector<NodeId> ids;
  for (const NodeId id : world_.cluster.nodes_by_name()) {
    const NodeLife& life = world_.nodes[id];
    if (life.bill && !life.is_interrupted && covers(wanted.offerings, id) && covers({.capacity_type = "spot"}, id))
      ids.push_back(id);
  }
  const std::string name = "interrupt " + to_string(wanted.offerings);
  while (std::ssize(ids) > wanted.count.value_or(std::ssize(ids)))
    ids.erase(ids.begin() + static_cast<std::ptrdiff_t>(sampler_.pick(ids.size())));
  world_.recorder.note(Happening::FaultBegan, fmt::format("{}, which takes {}", name, counted(ids.size(), "node")));
  for (const NodeId id : ids) give_notice(id, name);
}

/// The notice is taken to be acted on, as it is with Karpenter's interruption queue and in a managed group.
void Cloud::give_notice(NodeId id, const std::string& fault) {
  if (std::exchange(world_.nodes[id].is_interrupted, true)) return;
  const Pods::Reason reason{"Interrupted", for_losing("was interrupted", fault)};
  ++world_.recorder.counts.interruptions;
  world_.disturb();
  forget_instance(id);
  world_.provisioning.avoid_offering_of(id);
  world_.groups.release(id);
  world_.drains.force(id, reason);
  world_.nodes.later(id, world_.delays.interruption_notice, [this, id, reason] { world_.nodes.remove(id, reason); });
}

/// EC2 takes back only spot instances.
void Cloud::follow(Stock& stock) {
  const Series& series = stock.pool->instances;
  stock.instances = value_at(series, world_.now());
  const std::vector<NodeId> users = stock.users;
  for (auto id = users.rbegin(); id != users.rend() && static_cast<double>(stock.users.size()) > stock.instances;
       ++id) {
    if (covers({.capacity_type = "spot"}, *id)) give_notice(*id, stock.name);
  }
  if (const Duration next = next_change(series, world_.now()); next != Duration::max())
    world_.events.at(tick_from(next, std::chrono::seconds(1)), [this, &stock] { follow(stock); });
}

/// The catalog's names need not be the account's.
std::optional<std::size_t> Cloud::catalog_zone(std::string_view name) const {
  for (const NodePool& pool : world_.snapshot.pools) {
    const TypeTable* table = world_.instance_types.table_for(pool);
    const Market* market =
        table == nullptr ? nullptr
                         : find_if(table->markets(), [&](const Market& each) { return each.zone.text() == name; });
    if (market != nullptr) return market->catalog_zone;
  }
  const Zone* zone = find_named(world_.catalog.zones, name);
  return zone != nullptr ? std::optional(static_cast<std::size_t>(zone - world_.catalog.zones.data())) : std::nullopt;
}

void Cloud::follow_prices(std::size_t next) {
  const std::vector<SpotMarket::Price>& prices = world_.scenario.spot.prices;
  if (prices.empty()) return;
  std::set<const InstanceType*> changed;
  for (; next < prices.size() && prices[next].at <= world_.now(); ++next) {
    const InstanceType* type = find_type(world_.catalog, prices[next].instance_type);
    const std::optional<std::size_t> zone = catalog_zone(prices[next].zone);
    if (type == nullptr || !zone) {
      world_.warnings.add("spot prices of zones or types that the catalog lacks are left out",
                          zone ? prices[next].instance_type : prices[next].zone);
      continue;
    }
    world_.catalog.types[static_cast<std::size_t>(type - world_.catalog.types.data())].offers[*zone].spot_price =
        prices[next].price;
    changed.insert(type);
  }
  for (const NodeId id : world_.cluster.nodes()) {
    if (world_.cluster[id].phase == NodePhase::Gone || !changed.contains(world_.candidates[id].type)) continue;
    world_.candidates[id].price = world_.engine.price_of(id);
    if (const std::optional<std::size_t> bill = world_.nodes[id].bill)
      world_.recorder.reprice(*bill, world_.candidates[id].cost());
  }
  world_.note_prices();
  if (next < prices.size()) world_.events.at(prices[next].at, [this, next] { follow_prices(next); });
}

}  // namespace sim::detail::timed
