#include "analysis/diagnosis/wording.hpp"
#include "analysis/explain/parts.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/loop.hpp"

namespace sim::detail {
namespace {

using autoscaler::GroupState;

void add_risk(std::vector<Risk>& risks, RiskKind kind, const std::string& object, const std::string& predicate) {
  risks.push_back({kind, {object}, object + " " + predicate});
}

std::string title_of(const GroupState& state) { return fmt::format("Node group {}", state.group->name); }

/// The first workload that is tied to a zone by a volume, and that runs on the group or could.
std::optional<std::string> workload_with_zonal_volume(Run& run, const GroupState& state) {
  const Cluster& cluster = run.cluster();
  for (const PodId pod : cluster.snapshot_pods()) {
    if (cluster[pod].claims.empty()) continue;
    const bool its_own = cluster[pod].node
                             ? cluster[cluster[pod].node].node->group == state.group->name
                             : !check_node_traits(*cluster.shape_of(pod).spec, run.view().templates()[state].node);
    if (its_own && std::ranges::any_of(volume_constraints(cluster, pod),
                                       [](const Constraint& each) { return each.wanted.only_value() != nullptr; }))
      return cluster.shapes().owners().workload_title(*cluster[pod].pod);
  }
  return std::nullopt;
}

/// After a restart, the autoscaler knows a group without nodes only by its tags.
void check_tags(Run& run, const GroupState& state, const std::set<Symbol, ByText>& selected, std::vector<Risk>& risks) {
  const std::vector<Offer> offers = run.view().groups().offers(state);
  if (state.group->min_size > 0 || offers.empty()) return;
  const Node real = run.view().groups().make_node(state, offers.front(), {});
  const Node told = run.view().templates().from_tags(*state.group).node;
  std::vector<std::string> missing;
  for (const Symbol key : selected) {
    if (real.labels.contains(key) && !told.labels.contains(key) && key != label::hostname)
      missing.push_back(fmt::format("label/{}", key));
  }
  for (const Taint& taint : real.taints) {
    if (!contains(told.taints, taint)) missing.push_back(fmt::format("taint/{}", taint.key));
  }
  // The tags of a group that is only inferred are not known.
  if (!missing.empty() && !state.group->tags.empty())
    add_risk(risks, RiskKind::MissingTemplateTag, title_of(state),
             fmt::format("may shrink to zero, and lacks the node-template tags {} to grow again for the right pods",
                         list_some(missing)));
}

void check_balance(Run& run, const GroupState& a, const GroupState& b, std::vector<Risk>& risks) {
  const NodeGroup& x = *a.group;
  const NodeGroup& y = *b.group;
  const auto& templates = run.view().templates();
  const bool look_alike = x.zones.size() == 1 && y.zones.size() == 1 && x.zones != y.zones &&
                          x.instance_types == y.instance_types && x.on_demand_percent == y.on_demand_percent &&
                          templates[a].node.taints == templates[b].node.taints;
  if (!look_alike || std::ranges::count(risks, RiskKind::GroupsNotBalanced, &Risk::kind) > 0) return;
  const auto difference = autoscaler::difference_between(templates[a], templates[b], run.cluster());
  if (run.snapshot().cluster_autoscaler.balance && !difference) return;
  const std::string why = !run.snapshot().cluster_autoscaler.balance ? "--balance-similar-node-groups is off"
                          : templates[a].copy_of.empty() != templates[b].copy_of.empty()
                              ? "one has a node to copy, and the other only its tags"
                              : "their templates differ in " + difference.value_or("");
  add_risk(risks, RiskKind::GroupsNotBalanced, title_of(a),
           fmt::format("looks like {} but is not balanced with it, as {}", y.name, why));
}

void check_priorities(const Snapshot& snapshot, std::vector<Risk>& risks) {
  const ClusterAutoscalerSettings& settings = snapshot.cluster_autoscaler;
  if (!contains(settings.expanders, Expander::Priority)) return;
  const std::string object = "ConfigMap kube-system/cluster-autoscaler-priority-expander";
  if (!settings.priorities)
    return add_risk(risks, RiskKind::PriorityMatchesNothing, object,
                    "is missing or invalid, so the priority expander prefers no group");
  std::vector<std::string> idle;
  for (const auto& entry : *settings.priorities) {
    if (std::ranges::none_of(snapshot.node_groups,
                             [&](const NodeGroup& each) { return autoscaler::priority_of(each, {entry}).has_value(); }))
      idle.push_back(entry.second);
  }
  if (!idle.empty()) {
    add_risk(risks, RiskKind::PriorityMatchesNothing, object,
             fmt::format("has patterns that match no Auto Scaling group's name: {}; the names are {}", list_some(idle),
                         list_some(map_to_vector(snapshot.node_groups, autoscaler::scaling_name))));
  }
}

}  // namespace

std::vector<Risk> find_group_risks(Run& run) {
  std::vector<Risk> risks;
  std::set<Symbol, ByText> selected;
  for (const ShapeId id : IdRange<ShapeId>{run.cluster().shapes().size()})
    selected.merge(node_keys_of(*run.cluster().shapes()[id].spec));
  const std::deque<GroupState>& states = run.view().groups().all();
  for (auto state = states.begin(); state != states.end(); ++state) {
    const NodeGroup& group = *state->group;
    if (!state->can_scale()) continue;
    if (group.desired_size >= group.max_size && group.min_size < group.max_size)
      add_risk(risks, RiskKind::GroupAtMaximum, title_of(*state),
               fmt::format("is at its maximum of {}", group.max_size));
    if (const auto tenant = group.zones.size() > 1 ? workload_with_zonal_volume(run, *state) : std::nullopt) {
      add_risk(risks, RiskKind::MultiZoneGroupWithVolumes, title_of(*state),
               fmt::format("spans {}, and {} has zonal volumes; the autoscaler cannot ask for a node in their zone",
                           counted(group.zones.size(), "zone"), *tenant));
    }
    check_tags(run, *state, selected, risks);
    for (auto other = std::next(state); other != states.end(); ++other) {
      if (other->can_scale()) check_balance(run, *state, *other, risks);
    }
  }
  check_priorities(run.snapshot(), risks);
  return risks;
}

}  // namespace sim::detail
