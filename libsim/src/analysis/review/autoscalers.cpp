#include "analysis/review/autoscalers.hpp"

#include "control/cluster_autoscaler/group_selection.hpp"

namespace sim::detail::reviewing {
namespace {

bool runs(const SideOutcome& side, Autoscaler autoscaler) {
  return side.options.autoscaler == autoscaler || side.options.autoscaler == Autoscaler::Both;
}

bool can_grow(const SideOutcome& side) {
  return (runs(side, Autoscaler::Karpenter) && !side.settled().pools.empty()) ||
         std::ranges::any_of(side.settled().node_groups, &NodeGroup::autoscaled);
}

std::string why_unusable(const NodePool& pool, const Snapshot& snapshot) {
  const NodeClass* node_class = find_named(snapshot.node_classes, pool.node_class);
  if (node_class == nullptr) return fmt::format("there is no {}", class_title(pool.node_class));
  if (node_class->not_ready)
    return fmt::format("{} is not Ready, as {}", class_title(pool.node_class), *node_class->not_ready);
  return pool.not_ready.value_or("no instance type meets its requirements in a zone that it may use");
}

void judge_pools(const ReviewTrial& trial, const Blame& blame, std::vector<ReviewFinding>& findings) {
  const SideOutcome& before = trial.before;
  const SideOutcome& after = trial.after;
  for (const NodePool& pool : after.settled().pools) {
    const std::string name = pool.name.str();
    const bool was_unusable =
        !before.standing->pools.contains(name) &&
        std::ranges::any_of(before.settled().pools, [&](const NodePool& each) { return each.name.text() == name; });
    if (pool.replicas || was_unusable || after.standing->pools.contains(name)) continue;
    findings.push_back({ReviewRule::PoolUnusable, name,
                        fmt::format("NodePool {} could launch no node: {}.", name, why_unusable(pool, after.settled())),
                        blame.for_pool(name)});
  }
  if (after.replay.figure("loops") >= endless_loops && before.replay.figure("loops") < endless_loops) {
    findings.push_back({ReviewRule::NeverSettles, "the cluster",
                        "The cluster would never settle: nodes are removed and launched again without end. `provsim "
                        "consolidate` says why.",
                        blame.for_all()});
  }
}

/// Some groups may be left out on purpose, so these are warnings.
void judge_discovery(const ReviewTrial& trial, const Blame& blame, std::vector<ReviewFinding>& findings) {
  const Snapshot& after = trial.after.settled();
  std::vector<Symbol> lost;
  std::vector<Symbol> unknown;
  for (const NodeGroup& group : after.node_groups) {
    const NodeGroup* earlier = find_group(trial.before.settled().node_groups, group.name.text());
    if (earlier == nullptr || !earlier->autoscaled) continue;
    if (!group.autoscaled && group.min_size < group.max_size) lost.push_back(group.name);
    if (group.autoscaled && after.cluster_autoscaler.former && !autoscaler::is_found(group, after.cluster_autoscaler))
      unknown.push_back(group.name);
  }
  if (!lost.empty()) {
    findings.push_back({ReviewRule::AutoscalerRemoved, "node groups",
                        fmt::format("Cluster Autoscaler would no longer scale {}.", list_some(lost)), blame.for_all(),
                        false});
  }
  if (!unknown.empty()) {
    findings.push_back({ReviewRule::NotChecked, "node groups",
                        fmt::format("Cluster Autoscaler's new flags are taken to find {}, whose tags the inputs lack. "
                                    "Add the output of `aws autoscaling describe-auto-scaling-groups`.",
                                    list_some(unknown)),
                        blame.for_all(), false});
  }
}

}  // namespace

std::vector<ReviewFinding> judge_autoscalers(const ReviewTrial& trial, const Blame& blame) {
  const bool scales_groups = runs(trial.after, Autoscaler::ClusterAutoscaler);
  if (can_grow(trial.before) && !can_grow(trial.after)) {
    return {{ReviewRule::AutoscalerRemoved, "the cluster",
             scales_groups && !trial.after.settled().node_groups.empty()
                 ? "Nothing would add nodes any more: Cluster Autoscaler would find none of the node groups."
                 : "Nothing would add nodes any more: the change removes the last NodePool, node group or autoscaler.",
             blame.for_all()}};
  }
  std::vector<ReviewFinding> findings;
  judge_discovery(trial, blame, findings);
  const auto abandoned = filtered(trial.after.settled().pools, [](const NodePool& each) { return !each.is_auto(); });
  if (trial.stops_karpenter && !abandoned.empty()) {
    findings.push_back({ReviewRule::AutoscalerRemoved, "Karpenter",
                        fmt::format("The change stops Karpenter, so nothing would add or replace the nodes of {}.",
                                    list_some(map_to_vector(abandoned, &NodePool::name))),
                        blame.for_all()});
  }
  if (runs(trial.after, Autoscaler::Karpenter)) judge_pools(trial, blame, findings);
  return findings;
}

}  // namespace sim::detail::reviewing
