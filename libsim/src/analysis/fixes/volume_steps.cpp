#include "analysis/diagnosis/wording.hpp"
#include "analysis/fixes/steps.hpp"

namespace sim::detail::fixes {
namespace {

std::vector<Symbol> zones_open_without(const Conflict& conflict, const Constraint& constraint) {
  std::vector<Symbol> zones;
  if (conflict.group.diagnosis.location == Diagnosis::Location::Groups) {
    for (const GroupFinding& each : *conflict.group.diagnosis.group_findings) {
      const Symbol zone = each.model.labels.get(label::zone);
      if (each.stage >= GroupStage::Volume && !constraint.wanted.allows(zone) && !contains(zones, zone))
        zones.push_back(zone);
    }
  } else if (conflict.trace == nullptr) {  // volumes in different zones move to the first one's zone
    if (&constraint != conflict.constraints.data()) zones = conflict.constraints.front().wanted.values();
  } else {
    // A pod's volumes move together.
    const BitSet open =
        constraint.origin == Origin::Volume
            ? conflict.trace->survivors([](const Constraint& each) { return each.origin == Origin::Volume; })
            : conflict.open_without(constraint);
    open.for_each([&](std::size_t member) {
      const Symbol zone = conflict.pool() != nullptr
                              ? conflict.trace->market(member).zone
                              : conflict.run.cluster()[NodeId(member)].digest.zone.value_or(Symbol{});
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
  Relocation(const Conflict& conflict, const std::vector<Symbol>& zones) {
    const Cluster& cluster = conflict.run.cluster();
    std::size_t turn = 0;
    for (const PodId pod : conflict.group.pods) {
      const Symbol zone = zones[turn++ % zones.size()];
      for (const Constraint& each : volume_constraints(cluster, pod)) {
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

void add_moves(const Conflict& conflict, const Constraint& constraint, const std::vector<Symbol>& zones,
               std::vector<Step>& steps) {
  const Relocation relocation(conflict, zones);
  if (relocation.zone_of_volume.empty()) return;
  std::set<Symbol, ByText> used;
  for (const auto& entry : relocation.zone_of_volume) used.insert(entry.second);
  const std::string volumes = counted(relocation.zone_of_volume.size(), "volume");
  const Topic topic{.rule = Origin::Volume, .values = constraint.wanted};

  // Unless the pool and the class keep out of the zone, new volumes are stranded there too.
  const NodePool* pool = conflict.pool();
  if (pool != nullptr && std::ranges::count(conflict.constraints, Origin::Shortage, &Constraint::origin) > 0) {
    const std::string classes = relocation.classes.empty() ? "" : " and StorageClass " + list_some(relocation.classes);
    steps.push_back(
        {Impact::Volume, topic,
         fmt::format("pin NodePool {}{} to {}, and move {} there", pool->name, classes, list_some(zones), volumes),
         [relocation, zones, name = pool->name](Snapshot& snapshot) {
           set_requirement(*find_named(snapshot.pools, name), label::zone, Requirement::in(zones));
           for (const Symbol each : relocation.classes) allow_zones(*find_named(snapshot.storage_classes, each), zones);
           relocation.apply(snapshot);
         }});
  }
  steps.push_back({Impact::Volume, topic, fmt::format("move {} to {}", volumes, list_some(used)),
                   [relocation](Snapshot& snapshot) { relocation.apply(snapshot); }});
}

}  // namespace

void add_volume_steps(const Conflict& conflict, const Constraint& constraint, std::vector<Step>& steps) {
  if (!contains(std::array{Origin::Volume, Origin::StorageClass, Origin::VolumeBindingMode}, constraint.origin)) return;
  std::vector<Symbol> zones =
      constraint.key == label::zone ? zones_open_without(conflict, constraint) : std::vector<Symbol>{};
  if (constraint.origin == Origin::Volume) {
    if (!zones.empty()) add_moves(conflict, constraint, zones, steps);
    return;
  }
  const Cluster& cluster = conflict.run.cluster();
  const Symbol name = cluster.storage()[cluster[conflict.group.sample()].claims[constraint.place]].storage_class->name;
  const Topic topic = Topic::of_rule(Origin::StorageClass, {}, name);
  if (constraint.origin == Origin::VolumeBindingMode) {
    steps.push_back(
        {Impact::Ceiling, topic, fmt::format("set {} to WaitForFirstConsumer", constraint.object),
         [name](Snapshot& snapshot) { find_named(snapshot.storage_classes, name)->waits_for_consumer = true; }});
  } else if (!zones.empty()) {
    const std::string description =
        fmt::format("add {} to the allowedTopologies of {}", list_some(zones), constraint.object);
    append(zones, constraint.wanted.values());
    steps.push_back({Impact::WiderPool, topic, description, [name, zones](Snapshot& snapshot) {
                       allow_zones(*find_named(snapshot.storage_classes, name), zones);
                     }});
  }
}

}  // namespace sim::detail::fixes
