#include "sim/detail/cluster/limits.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/counterfactuals/facts.hpp"
#include "analysis/diagnosis/wording.hpp"
#include "control/cluster_autoscaler/auto_scaling_groups.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"

// Facts about running nodes, node groups and Cluster Autoscaler's settings.

namespace sim::detail {
namespace {

Fact nodes_fact(std::vector<Symbol> nodes, std::string_view state, std::string field,
                std::function<void(Snapshot&)> remove) {
  std::ranges::sort(nodes, ByText{});
  return {{fmt::format("Node {}{} {}", nodes.front(), and_more(nodes.size()), state),
           map_to_vector(nodes, [](Symbol each) { return "Node " + each.str(); }), std::move(field)},
          std::move(remove)};
}

/// The taints that Kubernetes sets for a cordon or a condition go with those.
void add_taint_fact(const Taint& taint, const std::vector<Symbol>& nodes, std::vector<Fact>& facts) {
  const bool is_cordon = taint.key == value::unschedulable_taint;
  const bool is_down = taint.key == value::not_ready_taint || taint.key == value::unreachable_taint;
  const auto remove = [=](Snapshot& snapshot) {
    for (Node& node : snapshot.nodes) {
      if (!contains(nodes, node.name)) continue;
      std::erase_if(node.taints, [&](const Taint& each) { return each.key == taint.key; });
      node.cordoned &= !is_cordon;
      node.ready |= is_down;
    }
  };
  facts.push_back(is_cordon ? nodes_fact(nodes, "is cordoned", "spec.unschedulable", remove)
                  : is_down ? nodes_fact(nodes, "is NotReady", "status.conditions", remove)
                            : nodes_fact(nodes, "has the taint " + describe(taint), "spec.taints", remove));
  std::tie(facts.back().origin, facts.back().key) =
      is_cordon ? std::pair(Origin::Cordon, Symbol{}) : std::pair(Origin::Taint, taint.key);
}

}  // namespace

Fact presence_of(std::vector<Symbol> nodes, std::string_view state, std::string field) {
  Fact fact = nodes_fact(nodes, state, std::move(field), [nodes](Snapshot& snapshot) {
    displace_from(snapshot, delete_nodes(
                                snapshot, [&](const Node& each) { return contains(nodes, each.name); },
                                [](const NodeClaim&) { return false; }));
  });
  fact.only_restricts = false;
  return fact;
}

void add_node_facts(const RunView& view, PodId pod, std::vector<Fact>& facts) {
  const Shape& shape = view.cluster().shape_of(pod);
  const PodSpec& spec = *shape.spec;
  const bool counts_tainted_nodes = !std::ranges::all_of(spec.spread, &SpreadConstraint::honor_node_taints);
  std::map<Taint, std::vector<Symbol>> by_taint;
  for (const Node& node : view.snapshot().nodes) {
    if (node.presumed || !selects(spec, node)) continue;
    const Taint cordon{value::unschedulable_taint};
    const Taint* taint =
        node.cordoned && !tolerates(spec.tolerations, cordon) ? &cordon : blocking_taint(spec.tolerations, node.taints);
    if (taint != nullptr) by_taint[*taint].push_back(node.name);
  }
  for (const auto& [taint, nodes] : by_taint) {
    // A pod is not expected on nodes that their pool or group reserves for others.
    const Node& sample = *find_named(view.snapshot().nodes, nodes.front());
    const NodePool* pool = find_named(view.snapshot().pools, sample.labels.get(label::pool));
    const NodeGroup* group = find_named(view.snapshot().node_groups, sample.group);
    const bool is_reserved =
        (group != nullptr && (contains(group->taints, taint) ||
                              (!is_condition_taint(taint) && std::ssize(nodes) == group->desired_size))) ||
        taint.key.text() == "CriticalAddonsOnly" || sample.fargate ||
        (pool != nullptr && contains(pool->taints, taint));
    if (!is_reserved) add_taint_fact(taint, nodes, facts);
    if (counts_tainted_nodes)
      facts.push_back(presence_of(
          nodes, fmt::format("counts in the spread, though the pod does not tolerate its taint {}", taint.key),
          "spec.taints"));
  }
}

void add_scale_up_facts(const RunView& view, std::vector<Fact>& facts) {
  using Settings = ClusterAutoscalerSettings;
  for (const autoscaler::GroupState& state : view.groups().all()) {
    const NodeGroup& group = *state.group;
    if (const Tags tags = autoscaler::missing_discovery_tags(group, view.snapshot().cluster_autoscaler);
        !group.autoscaled && !tags.empty()) {
      facts.push_back(fact_about("Node group " + group.name.str(),
                                 "is not discovered, as it lacks the tag " + describe(tags), "Tags",
                                 [patch = GroupPatch{.name = group.name.str(), .tags = tags}](Snapshot& snapshot) {
                                   snapshot.group_patches.push_back(patch);
                                 }));
    }
    if (!state.can_scale() || state.headroom() > 0) continue;
    facts.push_back(fact_about("Node group " + group.name.str(), fmt::format("has a maximum of {}", group.max_size),
                               "MaxSize",
                               [name = group.name.str(), more = 2 * group.max_size + 10](Snapshot& snapshot) {
                                 snapshot.group_patches.push_back({.name = name, .max_size = more});
                               }));
  }
  const Settings& given = view.snapshot().cluster_autoscaler;
  const Settings usual;
  const auto add = [&](bool holds, const char* flag, const std::string& value,
                       const std::function<void(Settings&)>& edit) {
    if (holds)
      facts.push_back(fact_about("Cluster Autoscaler", fmt::format("runs with {}={}", flag, value), flag,
                                 [edit](Snapshot& snapshot) { edit(snapshot.cluster_autoscaler); }));
  };
  const auto range = [](const Settings::Total& total) { return fmt::format("{}:{}", total.min, total.max); };
  add(given.max_nodes_total > 0, "--max-nodes-total", std::to_string(given.max_nodes_total),
      [](Settings& edited) { edited.max_nodes_total = 0; });
  add(given.cores.max < usual.cores.max, "--cores-total", range(given.cores),
      [](Settings& edited) { edited.cores = Settings().cores; });
  add(given.memory.max < usual.memory.max, "--memory-total", range(given.memory),
      [](Settings& edited) { edited.memory = Settings().memory; });
  add(!given.gpus.empty(), "--gpu-total", list_some(map_to_vector(given.gpus, range)),
      [](Settings& edited) { edited.gpus = {}; });
  add(!given.listed.empty(), "--nodes", describe(given.listed), [](Settings& edited) {
    for (Settings::Listed& each : edited.listed) each.max_size = max_nodes;
  });
  add(!given.scales_up_from_zero, "--scale-up-from-zero", "false",
      [](Settings& edited) { edited.scales_up_from_zero = true; });
  add(true, "--expendable-pods-priority-cutoff", std::to_string(given.expendable_below),
      [](Settings& edited) { edited.expendable_below = std::numeric_limits<std::int32_t>::min(); });
}

}  // namespace sim::detail
