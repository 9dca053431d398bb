#include "analysis/check/world.hpp"

namespace sim::detail::checker {
namespace {

/// Makes a node that is still starting what its claim says that it will be.
void keep_promise(Node& node, const NodeClaim& claim) {
  node.labels.fill_from(claim.labels);
  for (const Symbol stage : {label::registered, label::initialized}) node.labels[stage] = value::yes;
  add_joining_labels(node);
  node.taints = claim.taints;
  for (const auto& [own, promised] :
       {std::pair(&node.capacity, &claim.capacity), std::pair(&node.allocatable, &claim.allocatable)}) {
    promised->for_each([&, reported = own](Symbol name, std::int64_t amount) {
      if (reported->get(name) == 0) reported->set(name, amount);
    });
  }
}

void add_snapshot_nodes(World& world) {
  std::map<std::string, Host*> by_provider;
  for (const Node& node : world.snapshot.nodes) {
    if (!node.fargate)
      by_provider[node.provider_id] =
          &world.add_host({.node = node, .starting = node.upcoming, .leaving = node.terminating});
  }
  for (const NodeClaim& claim : world.snapshot.node_claims) {
    if (claim.provider_id.empty()) continue;
    Host*& host = by_provider[claim.provider_id];
    if (host == nullptr) host = &world.add_host({.node = {.name = claim.name}, .joined = false});
    host->leaving |= claim.terminating;
    host->has_grace_period = claim.has_grace_period;
    host->starting = host->node.labels.get(label::initialized) != value::yes;
    if (host->starting) keep_promise(host->node, claim);
  }
  for (Host& host : world.hosts) host.take_at_face_value();
}

/// The pods that `nominee` preempted, and that are still shutting down, will be gone when it starts.
void end_victims_of(const Pod& nominee, const Host& host) {
  for (Guest* guest : std::vector(host.guests)) {
    if (guest->pod->terminating && guest->pod->spec->priority < nominee.spec->priority) move_to(*guest, nullptr);
  }
}

void add_snapshot_pods(World& world) {
  for (const PodId id : IdRange<PodId>{world.snapshot.pods.size()}) {
    const Pod& pod = world.snapshot.pods[id.index()];
    if (pod.finished || pod.fargate) continue;
    const bool ours = world.snapshot.scheduler.serves(*pod.spec) || pod.unschedulable;
    const bool waiting = pod.node.empty() && !pod.terminating && ours && pod.owner.kind != WorkloadKind::DaemonSet;
    move_to(world.add_guest(pod.full_name(), {.pod = &pod, .id = id, .waiting = waiting}),
            world.find_host(pod.node.str()));
  }
  for (const Guest& guest : world.guests) {
    const Host* host = world.find_host(guest.pod->nominated_node.str());
    if (host != nullptr && guest.pod->active()) end_victims_of(*guest.pod, *host);
  }
}

}  // namespace

std::vector<const Host*> Changes::hosts_of_arrivals() const {
  auto found = map_to_vector(arrivals, [](const Guest* guest) -> const Host* { return guest->host; });
  sort_unique(found, [](const Host* a, const Host* b) { return a->node.name.text() < b->node.name.text(); });
  return found;
}

std::vector<std::size_t> Changes::replica_sets_of_arrivals() const {
  std::vector<std::size_t> found;
  for (const Guest* guest : arrivals) {
    if (guest->replica_set) found.push_back(*guest->replica_set);
  }
  sort_unique(found);
  return found;
}

bool Changes::evicts_any(const std::optional<Selector>& selector) const {
  return selector && std::ranges::any_of(evicted, [&](const Labels& labels) { return selector->matches(labels); });
}

World::World(Snapshot given, WorkloadFacts facts, const Catalog& given_catalog, const Options& given_options)
    : snapshot(std::move(given)),
      catalog(given_catalog),
      options(given_options),
      report{.warnings = snapshot.warnings, .price_source = catalog.price_source},
      population(std::move(facts)),
      observed_capacity(snapshot),
      groups(snapshot, catalog, observed_capacity),
      directory(snapshot) {
  add_snapshot_nodes(*this);
  add_snapshot_pods(*this);
}

Host* World::find_host(const std::string& name) const { return entry_or_empty(host_by_name, name); }

Guest* World::find_guest(const std::string& name) const { return entry_or_empty(guest_by_name, name); }

Host& World::add_host(Host host) {
  Host& added = hosts.emplace_back(std::move(host));
  host_by_name[added.node.name.str()] = &added;
  return added;
}

void World::remove_host(Host& host) {
  for (Guest* guest : host.guests) guest->host = nullptr;
  if (autoscaler::GroupState* member = groups.of(host.node.group)) --member->nodes;
  --reservations_used[host.node.labels.get(label::reservation_id)];
  host_by_name.erase(host.node.name.str());
  hosts.remove_if([&](const Host& each) { return &each == &host; });
}

Guest& World::add_guest(std::string name, const Guest& guest) {
  Guest& added = guests.emplace_back(guest);
  guest_by_name[std::move(name)] = &added;
  directory.add(added);
  return added;
}

void World::settle() {
  for (Guest* guest : changes.arrivals) guest->planned = guest->waiting = false;
  for (Host& host : hosts) {
    if (!host.starting) continue;
    host.take_at_face_value();
    host.round = 0;
    host.joined = true;
    host.starting = host.node.upcoming;
  }
  changes = {};
  knows_free_addresses = false;
}

void move_to(Guest& guest, Host* host) {
  if (guest.host != nullptr) std::erase(guest.host->guests, &guest);
  guest.host = host;
  if (host != nullptr) host->guests.push_back(&guest);
}

}  // namespace sim::detail::checker
