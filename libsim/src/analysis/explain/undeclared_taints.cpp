// Pods that wait because new nodes come with a taint that their NodePool does not declare. Karpenter takes such a node
// to be of no use to the pod, and launches another, which has the taint too.
#include "sim/detail/karpenter/initialization.hpp"
#include "sim/detail/rules/taints.hpp"

#include "analysis/explain/parts.hpp"
#include "analysis/fixes/steps.hpp"

namespace sim::detail {
namespace {

struct IdleNode {
  const Node* node;
  const NodePool* pool;
  Taint taint;
};

/// The young nodes of pools that run only DaemonSet pods, and have a taint from neither their pool nor Kubernetes.
std::vector<IdleNode> find_idle_nodes(const Cluster& cluster) {
  const Snapshot& snapshot = cluster.snapshot();
  std::vector<IdleNode> idle;
  for (const NodeId id : IdRange<NodeId>{snapshot.nodes.size()}) {
    const Node& node = snapshot.nodes[id.index()];
    const NodePool* pool = find_named(snapshot.pools, node.labels.get(label::pool));
    if (pool == nullptr || node.terminating || snapshot.now - node.created >= karpenter::time_to_initialize ||
        !std::ranges::all_of(cluster[id].pods, [&](PodId pod) { return cluster[pod].is_daemon; }))
      continue;
    const Taint* taint = find_if(node.taints, [&](const Taint& each) {
      const std::string_view key = each.key.text();
      return each.effect != TaintEffect::PreferNoSchedule && !key.starts_with("node.kubernetes.io/") &&
             !key.starts_with("karpenter.sh/") &&
             !karpenter::is_ephemeral(each, {.startup_taints = pool->startup_taints}) &&
             std::ranges::count(pool->taints, each.key, &Taint::key) == 0;
    });
    if (taint != nullptr) idle.push_back({&node, pool, *taint});
  }
  return idle;
}

bool is_kept_off_by_taint(const IdleNode& idle, const Shape& shape) {
  const Taint* other = find_if(idle.node->taints, [&](const Taint& each) {
    return each != idle.taint && blocking_taint(shape.spec->tolerations, {&each, 1}) != nullptr;
  });
  return other == nullptr && !tolerates(shape.spec->tolerations, idle.taint) && selects(*shape.spec, *idle.node) &&
         shape.requests.fits_in(idle.node->allocatable);
}

Fix declare_taint(const Snapshot& snapshot, Run& base, const IdleNode& idle, std::span<const PodId> pods) {
  Snapshot edited = snapshot;
  find_named(edited.pools, idle.pool->name)->startup_taints.push_back(idle.taint);
  Fix fix{.description = fmt::format("Add {} to the startupTaints of NodePool {}", idle.taint.key, idle.pool->name)};
  fixes::describe_edits(snapshot, edited, base.snapshot().node_groups, fix);
  fix.notes.emplace_back("Karpenter then waits for the taint to go; the agent that takes it off must run on the node");
  const Run run(std::move(edited), base.view().catalog(), base.given());
  fix.pods_placed =
      static_cast<std::size_t>(std::ranges::count_if(pods, [&](PodId pod) { return !run.is_pending(pod); }));
  fix.pending_pods_after = run.pending().size();
  fix.added_cost = run.added_cost();
  return fix;
}

}  // namespace

std::vector<SharedCause> blame_undeclared_taints(const Snapshot& snapshot, Run& base, std::vector<PodId>& stuck) {
  std::vector<SharedCause> causes;
  const std::vector<IdleNode> idle = stuck.empty() ? std::vector<IdleNode>{} : find_idle_nodes(base.cluster());
  for (const IdleNode& each : idle) {
    const auto is_kept_off = [&](PodId pod) {
      const Launch* launch = launch_of(base.view(), base.view().record(pod).node);
      return launch != nullptr && launch->pool == each.pool && is_kept_off_by_taint(each, base.cluster().shape_of(pod));
    };
    const std::vector<PodId> pods = filtered(stuck, is_kept_off);
    if (pods.empty()) continue;
    std::erase_if(stuck, is_kept_off);
    std::vector<Symbol> nodes;
    for (const IdleNode& other : idle) {
      if (other.pool == each.pool && other.taint == each.taint) nodes.push_back(other.node->name);
    }
    const std::string pool = "NodePool " + each.pool->name.str();
    const std::string rule = fmt::format(
        "{} has launched {} that would hold them ({}), but each has the taint {}, which is in neither the pool's "
        "taints nor its startupTaints",
        pool, counted(nodes.size(), "idle node"), list_some(nodes), each.taint.key);
    SharedCause& cause = causes.emplace_back();
    cause.reason = PendingReason::TaintNotTolerated;
    cause.pods = map_to_vector(pods, [&](PodId pod) { return base.names()(pod); });
    std::ranges::sort(cause.pods, {}, &PodRef::name);
    cause.message = rule + ". Karpenter takes that taint to stay, and launches more nodes.";
    cause.rules = {{rule, {pool}, "spec.template.spec.startupTaints"}};
    if (base.given().advise != Advise::Never) cause.fixes = {declare_taint(snapshot, base, each, pods)};
  }
  return causes;
}

}  // namespace sim::detail
