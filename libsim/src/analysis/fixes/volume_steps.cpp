#include "analysis/fixes/steps.hpp"
#include "analysis/wording.hpp"

namespace sim::detail::fixes {
namespace {

std::vector<Symbol> zones_open_without(const Impasse& impasse, const Clause& clause) {
  std::vector<Symbol> zones;
  if (impasse.group.diagnosis.seat == Diagnosis::Seat::Groups) {
    for (const GroupFinding& each : *impasse.group.diagnosis.group_findings) {
      const Symbol zone = each.model.labels.get(label::zone);
      if (each.hurdle >= Hurdle::Volume && !clause.wanted.allows(zone) && !contains(zones, zone)) zones.push_back(zone);
    }
  } else if (impasse.sieve == nullptr) {  // volumes in different zones move to the first one's zone
    if (&clause != impasse.conflict.data()) zones = impasse.conflict.front().wanted.values();
  } else {
    // A pod's volumes move together.
    const BitSet open = clause.origin == Origin::Volume
                            ? impasse.sieve->survivors([](const Clause& each) { return each.origin == Origin::Volume; })
                            : impasse.open_without(clause);
    open.for_each([&](std::size_t member) {
      const Symbol zone = impasse.pool() != nullptr
                              ? impasse.sieve->market(member).zone
                              : impasse.run.cluster()[NodeId(member)].digest.zone.value_or(Symbol{});
      if (!zone.empty() && !contains(zones, zone)) zones.push_back(zone);
    });
  }
  std::ranges::sort(zones, ByText{});
  return zones;
}

void allow_zones(StorageClass& storage_class, const std::vector<Symbol>& zones) {
  const bool has_old_key = std::ranges::any_of(
      storage_class.allowed_topologies, [](const Selector& each) { return each.find(label::ebs_zone) != nullptr; });
  storage_class.allowed_topologies = {Selector{{has_old_key ? label::ebs_zone : label::zone, Requirement::in(zones)}}};
}

void move_volume(Volume& volume, Symbol zone) {
  for (Selector& term : volume.node_affinity) {
    for (const auto& [key, wanted] : Selector(term)) {
      if (karpenter::canonical(key) != label::zone) continue;
      term.erase(key);
      term.require(key, Requirement::in({zone}));
    }
  }
  for (const Symbol key : {label::zone, label::beta_zone}) {
    if (volume.labels.contains(key)) volume.labels[key] = zone;
  }
}

struct Relocation {
  std::map<Symbol, Symbol> zone_of_volume;
  std::vector<Symbol> classes;

  /// Pods take the zones in turn, so that replicas do not all end up in one.
  Relocation(const Impasse& impasse, const std::vector<Symbol>& zones) {
    const Cluster& cluster = impasse.run.cluster();
    std::size_t turn = 0;
    for (const PodId pod : impasse.group.pods) {
      const Symbol zone = zones[turn++ % zones.size()];
      for (const Clause& each : volume_clauses(cluster, pod)) {
        const ClaimState& state = cluster.storage()[cluster[pod].claims[each.place]];
        const bool in_inputs = state.volume && !state.claim->volume.empty();
        if (!in_inputs || state.volume->local || each.key != label::zone || each.wanted.allows(zone)) continue;
        zone_of_volume.try_emplace(state.volume->name, zone);
        if (state.storage_class != nullptr && !contains(classes, state.storage_class->name))
          classes.push_back(state.storage_class->name);
      }
    }
  }

  void apply(Snapshot& snapshot) const {
    for (Volume& volume : snapshot.volumes) {
      if (const auto found = zone_of_volume.find(volume.name); found != zone_of_volume.end())
        move_volume(volume, found->second);
    }
  }
};

void add_moves(const Impasse& impasse, const Clause& clause, const std::vector<Symbol>& zones,
               std::vector<Step>& steps) {
  const Relocation relocation(impasse, zones);
  if (relocation.zone_of_volume.empty()) return;
  std::set<Symbol, ByText> used;
  for (const auto& entry : relocation.zone_of_volume) used.insert(entry.second);
  const std::string volumes = counted(relocation.zone_of_volume.size(), "volume");
  const Topic topic{.rule = Origin::Volume, .values = clause.wanted};

  // Unless the pool and the class keep out of the zone, new volumes are stranded there too.
  const NodePool* pool = impasse.pool();
  if (pool != nullptr && std::ranges::count(impasse.conflict, Origin::Shortage, &Clause::origin) > 0) {
    const std::string classes = relocation.classes.empty() ? "" : " and StorageClass " + list_some(relocation.classes);
    steps.push_back(
        {Sacrifice::Volume, topic,
         fmt::format("pin NodePool {}{} to {}, and move {} there", pool->name, classes, list_some(zones), volumes),
         [relocation, zones, name = pool->name](Snapshot& snapshot) {
           set_requirement(*find_named(snapshot.pools, name), label::zone, Requirement::in(zones));
           for (const Symbol each : relocation.classes) allow_zones(*find_named(snapshot.storage_classes, each), zones);
           relocation.apply(snapshot);
         }});
  }
  steps.push_back({Sacrifice::Volume, topic, fmt::format("move {} to {}", volumes, list_some(used)),
                   [relocation](Snapshot& snapshot) { relocation.apply(snapshot); }});
}

}  // namespace

void add_volume_steps(const Impasse& impasse, const Clause& clause, std::vector<Step>& steps) {
  if (!contains(std::array{Origin::Volume, Origin::StorageClass, Origin::VolumeBindingMode}, clause.origin)) return;
  std::vector<Symbol> zones = clause.key == label::zone ? zones_open_without(impasse, clause) : std::vector<Symbol>{};
  if (clause.origin == Origin::Volume) {
    if (!zones.empty()) add_moves(impasse, clause, zones, steps);
    return;
  }
  const Cluster& cluster = impasse.run.cluster();
  const Symbol name = cluster.storage()[cluster[impasse.group.sample()].claims[clause.place]].storage_class->name;
  const Topic topic = Topic::of_rule(Origin::StorageClass, {}, name);
  if (clause.origin == Origin::VolumeBindingMode) {
    steps.push_back(
        {Sacrifice::Ceiling, topic, fmt::format("set {} to WaitForFirstConsumer", clause.object),
         [name](Snapshot& snapshot) { find_named(snapshot.storage_classes, name)->waits_for_consumer = true; }});
  } else if (!zones.empty()) {
    const std::string description =
        fmt::format("add {} to the allowedTopologies of {}", list_some(zones), clause.object);
    append(zones, clause.wanted.values());
    steps.push_back({Sacrifice::WiderPool, topic, description, [name, zones](Snapshot& snapshot) {
                       allow_zones(*find_named(snapshot.storage_classes, name), zones);
                     }});
  }
}

}  // namespace sim::detail::fixes
