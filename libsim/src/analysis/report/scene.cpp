#include "sim/model/scene.hpp"

#include "analysis/report/plan_report.hpp"

namespace sim::detail {
namespace {

constexpr std::size_t most_named_pods = 30'000;

Scene::Box box_of(const RunView& view, NodeId id) {
  const Node& node = *view.cluster()[id].node;
  return {
      .name = node.name.str(),
      .pool = node.labels.get(label::pool, node.group.empty() ? node.labels.get(label::eks_group) : node.group).str(),
      .instance_type = node.labels.get(label::instance_type).str(),
      .zone = node.labels.get(label::zone).str(),
      .capacity_type = capacity_type_of(node.labels).str(),
      .price = view.price_of(id),
      .cpu = node.allocatable.cpu,
      .memory = node.allocatable.memory};
}

/// The zone that a volume is tied to, or empty.
Symbol only_zone_of(const Volume* volume) {
  if (volume == nullptr) return {};
  for (const Symbol key : {label::zone, label::ebs_zone, label::auto_ebs_zone, label::beta_zone}) {
    const Requirement* wanted = volume->node_affinity.size() == 1 ? volume->node_affinity.front().find(key) : nullptr;
    if (wanted != nullptr && wanted->only_value() != nullptr) return *wanted->only_value();
    if (volume->labels.contains(key)) return volume->labels.get(key);
  }
  return {};
}

Scene::Load& add_load(Scene::Box& box, std::size_t workload, const Resources& requests) {
  Scene::Load* load = find_if(box.loads, [&](const Scene::Load& each) { return each.workload == workload; });
  if (load == nullptr) load = &box.loads.emplace_back(Scene::Load{workload});
  ++load->pods;
  load->cpu += requests.cpu;
  load->memory += requests.memory;
  return *load;
}

}  // namespace

std::shared_ptr<const Scene> draw_scene(const RunView& view) {
  if (!view.options().keeps_scene) return nullptr;
  const Cluster& cluster = view.cluster();
  Scene scene;
  IdVector<NodeId, Scene::Box> boxes(cluster.nodes().count);
  for (const NodeId id : cluster.nodes()) boxes[id] = box_of(view, id);
  for (const Launch& launch : view.log().launches) boxes[launch.node].is_new = true;

  PodNames names(view);
  std::unordered_map<std::string, std::size_t> places;
  std::set<ClaimId> drawn;
  for (const PodId id : cluster.pods()) {
    const Pod& pod = *cluster[id].pod;
    if (pod.finished || view.record(id).phase == PodPhase::Gone) continue;
    std::size_t workload = 0;
    if (pod.owner.kind != WorkloadKind::DaemonSet) {
      const auto [entry, added] = places.try_emplace(names(id).workload, scene.workloads.size());
      if (added) scene.workloads.push_back(entry->first);
      workload = entry->second;
    }
    const NodeId node = node_of(view, id);
    if (node) {
      Scene::Load& load = add_load(boxes[node], workload, cluster.shape_of(id).requests);
      if (cluster.pods().count <= most_named_pods) load.names.push_back(names(id).name);
    }
    for (const ClaimId claim : cluster[id].claims) {
      const ClaimState& state = cluster.storage()[claim];
      if (const Symbol zone = only_zone_of(state.volume.get()); !zone.empty() && drawn.insert(claim).second)
        scene.disks.push_back({fmt::format("{}/{}", pod.ns, state.name), zone.str(), workload, !node});
    }
  }
  for (const NodeId id : cluster.nodes_by_name()) {
    if (cluster[id].phase != NodePhase::Gone) scene.nodes.push_back(std::move(boxes[id]));
  }
  return std::make_shared<const Scene>(std::move(scene));
}

}  // namespace sim::detail
