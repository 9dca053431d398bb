#include "analysis/fixes/safety.hpp"

#include "sim/detail/karpenter/cluster_state.hpp"
#include "sim/detail/workloads/displacement.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/diagnosis/launch_evidence.hpp"

namespace sim::detail::fixes {
namespace {

/// `editable` gives the parts of an object that a step may change.
template <class Object, class Parts>
std::vector<Revision<Object>> revisions(const std::vector<Object>& before, const std::vector<Object>& after,
                                        Parts editable) {
  std::vector<Revision<Object>> changed;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (editable(before[i]) != editable(after[i])) changed.push_back({before[i], after[i]});
  }
  return changed;
}

constexpr std::array accelerators{resource::nvidia_gpu, resource::amd_gpu, resource::gaudi, resource::neuron,
                                  resource::neuron_core};

void add_traits(Standing::Traits& traits, std::string_view architecture, Symbol capacity_type) {
  traits.amd64 |= architecture == "amd64";
  traits.arm64 |= architecture == "arm64";
  traits.spot |= capacity_type == value::spot;
}

void read_pools(const RunView& view, Standing& standing) {
  if (!view.runs_karpenter()) return;
  const std::unique_ptr<karpenter::ClusterState> state = view.fresh_cluster_state();
  for (const karpenter::NodeClaimTemplate& node_template : state->node_templates) {
    TypeTable& table = node_template.table();
    for (const Market& market : table.markets()) {
      const TypeSet types = market.types & node_template.allowed();
      if (types.empty() || !karpenter::NodeClaimTemplate::can_buy_in(market, state->sets[node_template.requirements()]))
        continue;
      Standing::Traits& traits = standing.pools[node_template.pool().name.str()];
      add_traits(traits, "", market.capacity_type);
      for (const auto& [architecture, having] : table.column(label::arch)->values) {
        if (having.intersects(types)) add_traits(traits, architecture.text(), {});
      }
    }
  }
}

void read_pods(const RunView& view, Standing& standing) {
  const Cluster& cluster = view.cluster();
  const Owners& owners = cluster.shapes().owners();
  std::set<std::pair<ShapeId, NodeId>> seen;
  for (const PodId id : cluster.snapshot_pods()) {
    const PodRecord& record = view.record(id);
    const Pod& pod = *cluster[id].pod;
    if (record.waits()) ++standing.pending[owners.workload_name(pod)];
    if (record.phase != PodPhase::Bound || cluster[id].is_daemon ||
        !seen.emplace(cluster[id].shape, record.node).second)
      continue;
    const Labels& labels = cluster[record.node].node->labels;
    const Workload* top = owners.top_of(pod);
    if (labels.contains(label::pool) && is_karpenter(*pod.spec, top != nullptr ? top->name.text() : ""))
      ++standing.karpenter_on_own_nodes;
    // A pod that asks for its kind of node is not surprised by it.
    const std::set<Symbol, ByText> asked = node_keys_of(*pod.spec);
    add_traits(standing.workloads[owners.workload_name(pod)],
               asked.contains(label::arch) ? "" : labels.get(label::arch).text(),
               asked.contains(label::capacity_type) ? Symbol{} : capacity_type_of(labels));
    if (labels.get(label::os).text() == "windows" && !asked.contains(label::os))
      standing.strays_on_windows.insert(owners.workload_name(pod));
  }
}

}  // namespace

bool has_idle_accelerators(const Cluster& cluster, NodeId node) {
  const auto has_any = [](const Resources& amounts) {
    return std::ranges::any_of(accelerators, [&](Symbol each) { return amounts.get(each) > 0; });
  };
  const auto asks_for_them = [&](PodId pod) {
    return !cluster[pod].is_daemon && std::ranges::any_of(node_keys_of(*cluster.shape_of(pod).spec), [](Symbol key) {
      return key != label::os && key != label::arch && key != label::zone && key != label::capacity_type;
    });
  };
  return has_any(cluster[node].node->allocatable) && !has_any(cluster[node].usage.requested) &&
         std::ranges::none_of(cluster[node].pods, asks_for_them);
}

Standing::Standing(const RunView& view) : loops(view.log().loops) {
  read_pools(view, *this);
  read_pods(view, *this);
  for (const Displacement& each : view.log().displacements) {
    lost_pods += workloads::is_lost(*view.cluster()[each.pod].pod) ? 1 : 0;
    preempted_pods += each.preemptor ? 1 : 0;
  }
  for (const Launch& launch : view.log().launches)
    idle_accelerators += has_idle_accelerators(view.cluster(), launch.node) ? 1 : 0;
}

bool is_harmful(const Standing& before, const Standing& after) {
  return std::ranges::any_of(
             after.pending,
             [&](const auto& each) { return each.second > entry_or_empty(before.pending, each.first); }) ||
         std::ranges::any_of(before.pools, [&](const auto& each) { return !after.pools.contains(each.first); }) ||
         !std::ranges::includes(before.strays_on_windows, after.strays_on_windows) ||
         after.lost_pods > before.lost_pods || after.karpenter_on_own_nodes > before.karpenter_on_own_nodes ||
         (after.idle_accelerators > 0 && before.idle_accelerators == 0) || (after.loops && !before.loops);
}

Edits edits_between(const Snapshot& before, const Snapshot& after) {
  return {
      after.symbols,
      revisions(before.pools, after.pools,
                [](const NodePool& each) {
                  return std::tie(each.requirements, each.labels, each.limits, each.min_values, each.taints,
                                  each.startup_taints);
                }),
      revisions(before.node_classes, after.node_classes,
                [](const NodeClass& each) {
                  return std::tuple(map_to_vector(each.block_devices, &BlockDevice::bytes),
                                    map_to_vector(each.block_devices, &BlockDevice::root), each.kubelet,
                                    each.instance_store_raid0);
                }),
      revisions(before.nodes, after.nodes, [](const Node& each) { return each.cordoned; }),
      revisions(before.storage_classes, after.storage_classes,
                [](const StorageClass& each) { return std::tie(each.allowed_topologies, each.waits_for_consumer); }),
      revisions(before.volumes, after.volumes,
                [](const Volume& each) { return std::tie(each.node_affinity, each.labels); }),
      revisions(before.workloads, after.workloads,
                [](const Workload& each) { return std::tie(each.pod.spec, each.replicas); }),
      revisions(before.pods, after.pods, [](const Pod& each) { return each.spec.get(); }),
      {after.overlays.begin() + std::ssize(before.overlays), after.overlays.end()}};
}

std::set<Symbol> drifted_nodes(const Snapshot& snapshot, const Edits& edits) {
  std::set<Symbol> drifted;
  for (const Node& node : snapshot.nodes) {
    const auto by_pool = [&](const Revision<NodePool>& pool) {
      return node.labels.get(label::pool) == pool.after.name &&
             (pool.before.labels != pool.after.labels || pool.before.startup_taints != pool.after.startup_taints ||
              std::ranges::any_of(pool.after.requirements, [&](const auto& each) {
                const Requirement* old = pool.before.requirements.find(each.first);
                return (old == nullptr || *old != each.second) && !each.second.allows(node.labels.find(each.first));
              }));
    };
    const auto by_class = [&](const Revision<NodeClass>& each) {
      const NodePool* pool = find_named(snapshot.pools, node.labels.get(label::pool));
      return pool != nullptr && pool->node_class == each.after.name;
    };
    if (std::ranges::any_of(edits.pools, by_pool) || std::ranges::any_of(edits.node_classes, by_class))
      drifted.insert(node.name);
  }
  return drifted;
}

Snapshot after_drift(Snapshot edited, const std::set<Symbol>& drifted) {
  displace_from(edited, delete_nodes(
                            edited, [&](const Node& node) { return drifted.contains(node.name); },
                            [](const NodeClaim&) { return false; }));
  return edited;
}

std::vector<std::string> new_kinds_of_node(const Standing& before, const Standing& after, Standing::Traits usual) {
  Standing::Traits added;
  const auto compare = [&](Standing::Traits old, Standing::Traits now) {
    added.amd64 |= now.amd64 && !old.amd64 && old.arm64;
    added.arm64 |= now.arm64 && !old.arm64;
    added.spot |= now.spot && !old.spot;
  };
  for (const auto& [pool, traits] : before.pools) compare(traits, entry_or_empty(after.pools, pool));
  for (const auto& [workload, traits] : after.workloads) {
    const Standing::Traits& old = entry_or_empty(before.workloads, workload);
    compare({old.amd64 || usual.amd64, old.arm64 || usual.arm64, old.spot || usual.spot}, traits);
  }
  std::vector<std::string> notes;
  for (const auto& [is_added, architecture] : {std::pair(added.amd64, "amd64"), std::pair(added.arm64, "arm64")}) {
    if (is_added)
      notes.push_back(fmt::format(
          "pods may then get {0} nodes, so their images and those of the DaemonSets must run on {0}", architecture));
  }
  if (added.spot) notes.emplace_back("pods may then get spot nodes, which EC2 can take back with two minutes' notice");
  return notes;
}

}  // namespace sim::detail::fixes
