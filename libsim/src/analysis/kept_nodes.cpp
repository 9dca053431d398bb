#include "analysis/kept_nodes.hpp"

#include "analysis/caveats.hpp"
#include "analysis/pool_funnel.hpp"
#include "analysis/verdicts.hpp"

namespace sim::detail {
namespace {

std::string title_of(const DisruptionBudget& budget) {
  return fmt::format("PodDisruptionBudget {}/{}", budget.ns, budget.name);
}
std::string title_of(const NodePool& pool) { return fmt::format("NodePool {}", pool.name); }

class HoldWriter {
 public:
  HoldWriter(const RunView& view, const disruption::Candidate& candidate, NodeId node,
             const disruption::DisruptionBlocker& blocker)
      : view_(view),
        candidate_(candidate),
        node_(node),
        blocker_(blocker),
        pod_(blocker.pod ? view.cluster()[blocker.pod].pod : nullptr) {}

  [[nodiscard]] std::string object() const {
    if (blocker_.budget != nullptr) return title_of(*blocker_.budget);
    if (blocker_.reason == KeepReason::SpotToSpotDisabled) return "feature gate SpotToSpotConsolidation";
    if (pod_ != nullptr) return view_.cluster().shapes().owners().workload_name(*pod_);
    if (blocker_.reason == KeepReason::DoNotDisruptNode)
      return fmt::format("Node {}", view_.cluster()[node_].node->name);
    return candidate_.pool != nullptr ? title_of(*candidate_.pool) : "";
  }

  [[nodiscard]] std::string message() const {
    const std::string pod = pod_ != nullptr ? pod_->full_name() : "a pod";
    switch (blocker_.reason) {
      case KeepReason::NotManaged: return "no NodePool that scales manages it";
      case KeepReason::NotInitialized:
        return pod_ != nullptr ? pod + " would go to a node that is still starting"
                               : "it is still starting, or is being deleted";
      case KeepReason::DoNotDisruptNode: return "it has the annotation karpenter.sh/do-not-disrupt";
      case KeepReason::DoNotDisruptPod: return pod + " has the annotation karpenter.sh/do-not-disrupt";
      case KeepReason::PodDisruptionBudget:
        return blocker_.count > 1
                   ? fmt::format("{} is under {} PodDisruptionBudgets, and a pod under several cannot be evicted", pod,
                                 blocker_.count)
                   : fmt::format("{} allows no eviction of {}", object(), pod);
      case KeepReason::ConsolidationDisabled: return object() + " has consolidateAfter: Never";
      case KeepReason::WhenEmptyPolicy: return object() + " removes only empty nodes";
      case KeepReason::ConsolidateAfter:
        return fmt::format("its pods changed within the consolidateAfter of {}", object());
      case KeepReason::NodePoolBudget: return fmt::format("the budgets of {} allow no more disruptions now", object());
      case KeepReason::UnknownPrice: return "the catalog lacks its instance type";
      case KeepReason::PodCannotMove: return fmt::format("{} has nowhere to go: {}", pod, obstacle());
      case KeepReason::NeedsSeveralNodes:
        return fmt::format("its pods need more than one new node, the second for {}", pod);
      case KeepReason::NoCheaperReplacement:
        return fmt::format("{} needs a new node{}, and none that would do surely costs less", pod, aside());
      case KeepReason::SpotToSpotDisabled:
        return fmt::format("{} needs a new node{}, and spot replaces spot only with the gate SpotToSpotConsolidation",
                           pod, aside());
      case KeepReason::TooFewSpotTypes:
        return fmt::format("it has {} to choose from, and spot replaces spot only with 15",
                           counted(blocker_.count, "cheaper type"));
      case KeepReason::MinValuesNotMet:
        return "the cheaper types are too few for the minValues of the pool that would replace it";
      case KeepReason::SavesTooLittle:
        return fmt::format("{} is Balanced, and the saving is too small for the pods that it disrupts", object());
      case KeepReason::LaunchFailed: return "EC2 would not launch its replacement";
      case KeepReason::Churn:
        return fmt::format(
            "it would be removed and bought again for ever: Karpenter counts on room for {}, kube-scheduler gives that "
            "to other pods or refuses it, and a new node follows",
            pod);
      case KeepReason::NoCheaperPacking: return "the packer finds no cheaper cluster without it";
      default: break;
    }
    return "it could go, but the run ended before its turn";
  }

 private:
  [[nodiscard]] std::string obstacle() const {
    const karpenter::PodData* pod_data = view_.last_decision()->pod_data_of(blocker_.pod);
    if (pod_data->objection) return pod_data->objection->message;
    const Finding finding = find_obstacles(view_, *pod_data).front();
    return finding.stage != Stage::Passed ? finding.cause.message
                                          : "no pool can launch a node for it beside the others";
  }

  /// The rule, other than room, that may be keeping the pod off the nodes that stay.
  [[nodiscard]] std::string aside() const {
    const PodSpec& spec = *pod_->spec;
    if (has_preferences(spec) && !view_.snapshot().karpenter.ignore_preferences)
      return " (Karpenter holds it to its preferences)";
    if (!spec.affinity.empty() || !spec.spread.empty()) return " (it has affinity or spread rules)";
    return pod_->claims.empty() ? "" : " (it must stay near its volumes)";
  }

  const RunView& view_;
  const disruption::Candidate& candidate_;
  NodeId node_;
  const disruption::DisruptionBlocker& blocker_;
  const Pod* pod_;
};

void lift_from_pool(KeepReason reason, NodePool& pool) {
  if (reason == KeepReason::NodePoolBudget) {
    pool.budgets = {NodeBudget{.nodes = {100, true}}};
  } else if (reason == KeepReason::ConsolidationDisabled) {
    pool.consolidate_after = Duration{};
  } else {
    pool.consolidation = ConsolidationPolicy::WhenEmptyOrUnderutilized;
  }
}

}  // namespace

PricedNode priced_node(const RunView& view, const ScaleIn& scale_in, NodeId node) {
  const Node& named = *view.cluster()[node].node;
  return {named.name.str(), named.labels.get(label::instance_type).str(), scale_in.candidates()[node].cost()};
}

std::vector<KeptNode> explain_kept_nodes(const RunView& view, ScaleIn& scale_in) {
  std::vector<KeptNode> kept;
  scale_in.examine([&](NodeId node, const disruption::DisruptionBlocker& blocker) {
    const disruption::Candidate& candidate = scale_in.candidates()[node];
    if (const autoscaler::Verdict* verdict = scale_in.verdict_on(node)) {
      kept.push_back(describe_verdict(view, node, *verdict));
      kept.back().node = priced_node(view, scale_in, node);
      return;
    }
    const HoldWriter writer(view, candidate, node, blocker);
    kept.push_back({priced_node(view, scale_in, node), blocker.reason, writer.object(),
                    candidate.drift ? fmt::format("it has drifted, as {}, but {}", *candidate.drift, writer.message())
                                    : writer.message(),
                    candidate.drift.has_value()});
  });
  std::ranges::sort(kept, [](const KeptNode& a, const KeptNode& b) {
    return std::tie(b.node.price, a.node.name) < std::tie(a.node.price, b.node.name);
  });
  return kept;
}

std::vector<Blocker> find_blockers(const std::vector<KeptNode>& kept) {
  constexpr std::array settings{KeepReason::DoNotDisruptNode,       KeepReason::DoNotDisruptPod,
                                KeepReason::PodDisruptionBudget,    KeepReason::ConsolidationDisabled,
                                KeepReason::WhenEmptyPolicy,        KeepReason::NodePoolBudget,
                                KeepReason::SpotToSpotDisabled,     KeepReason::SavesTooLittle,
                                KeepReason::BlockedByPod,           KeepReason::ScaleDownDisabledAnnotation,
                                KeepReason::NodeGroupMinSizeReached};
  std::map<std::pair<KeepReason, std::string>, std::pair<HourlyPrice, std::vector<std::string>>> groups;
  for (const KeptNode& each : kept) {
    if (!contains(settings, each.reason)) continue;
    auto& [price, nodes] = groups[{each.reason, each.object}];
    price += each.node.price;
    nodes.push_back(each.node.name);
  }
  std::vector<Blocker> blockers = map_to_vector(groups, [](const auto& each) {
    return Blocker{each.first.first, each.first.second, each.second.second};
  });
  std::ranges::stable_sort(blockers, std::greater{}, [&](const Blocker& each) {
    return groups[{each.reason, each.object}].first;
  });
  return blockers;
}

void lift(const Blocker& blocker, Snapshot& snapshot) {
  snapshot.karpenter.spot_to_spot |= blocker.reason == KeepReason::SpotToSpotDisabled;
  std::erase_if(snapshot.disruption_budgets,
                [&](const DisruptionBudget& budget) { return title_of(budget) == blocker.object; });
  for (NodePool& pool : snapshot.pools) {
    if (title_of(pool) == blocker.object) lift_from_pool(blocker.reason, pool);
  }
  for (Node& node : snapshot.nodes) node.do_not_disrupt &= "Node " + node.name.str() != blocker.object;
  lift_for_groups(blocker, snapshot);
  if (blocker.reason != KeepReason::DoNotDisruptPod) return;
  const Owners owners(snapshot);
  for (Pod& pod : snapshot.pods) {
    if (pod.do_not_disrupt && owners.workload_name(pod) == blocker.object) pod.do_not_disrupt.reset();
  }
  for (Workload& workload : snapshot.workloads) {
    if (fmt::format("{}/{}", workload.ns, workload.name) == blocker.object) workload.pod.do_not_disrupt.reset();
  }
}

}  // namespace sim::detail
