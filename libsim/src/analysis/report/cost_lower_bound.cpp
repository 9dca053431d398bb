#include "analysis/report/cost_lower_bound.hpp"

#include "sim/detail/analysis/checked_bound.hpp"
#include "sim/detail/karpenter/launch.hpp"
#include "sim/detail/rules/pod_affinity.hpp"
#include "sim/detail/rules/volumes.hpp"
#include "sim/packing/bounds.hpp"

#include "analysis/diagnosis/run_queries.hpp"
#include "analysis/report/binding_history.hpp"
#include "control/optimizer/translation.hpp"

namespace sim::detail {
namespace {

/// Spread and affinity are worked out for each pod on each node and offering. Every prediction has a bound, so where
/// that would be felt, only a packer's plan is worth the time.
bool affords_all_rules(const Options& options, std::size_t pods, std::size_t nodes) {
  constexpr std::size_t usual_offerings = 1000;
  constexpr std::size_t most_pairs = 1'000'000;
  return options.packer || pods * (nodes + usual_offerings) <= most_pairs;
}

/// A packer's plan is near the cheapest, so its gap is mostly the bound's weakness, and the bound gets far more work.
packing::Budget budget_for_fleets(const Options& options) {
  constexpr std::int64_t plain_effort = 20;
  if (!options.packer) return {.effort = plain_effort};
  packing::Budget budget = options.budget;
  if (budget.seconds) *budget.seconds /= 2;
  return budget;
}

bool depends_on_order(const Shape& shape) {
  return shape.affinity_query || std::ranges::any_of(shape.spec->spread, &SpreadConstraint::required);
}

}  // namespace

CostLowerBound::CostLowerBound(const RunView& view, const Cluster& cluster, std::vector<PodId> pods,
                               FlatMap<NodeId, HourlyPrice> removable, const optimizer::BindingHistory* history)
    : view_(&view), pods_(std::move(pods)) {
  const Ec2 untouched(view.snapshot().account, view.options().unavailable);
  optimizer::PlanningContext context = view.planning_context(cluster, untouched);
  context.purpose = optimizer::Purpose::Bound;
  context.optional_nodes = std::move(removable);
  context.history = history;
  translation_ = std::make_shared<const optimizer::Translation>(context, pods_);
  bound_ = {packing::lower_bounds(translation_->problem).best()};
}

CostLowerBound CostLowerBound::of_placed_pods(const RunView& view) {
  const RunLog& log = view.log();
  const std::size_t old_nodes = log.launches.empty() ? view.cluster().nodes().count : log.launches.front().node.index();
  Cluster rewound = view.cluster();
  std::vector<PodId> placed;
  for (const PodId id : rewound.pods()) {
    const PodPhase phase = view.record(id).phase;
    if (phase == PodPhase::Untouched || rewound[id].is_daemon) continue;
    if (phase == PodPhase::Bound) placed.push_back(id);
    if (rewound[id].node.index() < old_nodes) rewound.unbind(id);
  }
  for (const NodeId id : rewound.nodes()) {
    const NodeState& state = rewound[id];
    if (id.index() >= old_nodes) {
      rewound.set_node(id, state.node, NodePhase::Gone);
    } else if (state.phase == NodePhase::Launched && state.claim == nullptr) {
      rewound.set_node(id, state.node, NodePhase::Joined);
    } else if (state.phase != NodePhase::Gone && !karpenter::NodeView(state).initialized()) {
      rewound.set_node(id, std::make_shared<const Node>(karpenter::finish_starting(state)), NodePhase::Joined);
    }
  }
  std::optional<optimizer::BindingHistory> history;
  if (affords_all_rules(view.options(), placed.size(), old_nodes)) history = binding_history_of(view);
  CostLowerBound result(view, rewound, std::move(placed), {}, history ? &*history : nullptr);
  if (const HourlyPrice cost = view.outcome().second; result.bound_ < cost) {
    const packing::Budget budget = budget_for_fleets(view.options());
    result.bound_ =
        std::max(result.bound_, {packing::fleet_bound(result.translation_->problem, cost.nano_usd, budget)});
  }
  return result;
}

CostLowerBound CostLowerBound::of_cluster(const RunView& view, FlatMap<NodeId, HourlyPrice> removable,
                                          HourlyPrice fixed) {
  Cluster emptied = view.cluster();
  std::vector<PodId> pods;
  for (const auto& [node, price] : removable) {
    for (const PodId pod : view.cluster()[node].pods) {
      if (emptied[pod].pod->is_tied_to_node()) continue;
      emptied.unbind(pod);
      if (emptied[pod].pod->active()) pods.push_back(pod);
    }
  }
  CostLowerBound result(view, emptied, std::move(pods), std::move(removable), nullptr);
  result.bound_ += fixed;
  return result;
}

/// A run's end state may break the rules of the bounded problem in these ways:
/// - a pod, or a DaemonSet's pod on a new node, is left Pending;
/// - the run was cut short, and Karpenter's plan puts more on a node than it holds, or has pods with spread or affinity
///   that kube-scheduler has not seen;
/// - a running pod stays where it could not be scheduled now, such as on a cordoned or overcommitted node.
bool CostLowerBound::plan_is_feasible() const {
  const RunLog& log = view_->log();
  Cluster cluster = view_->cluster();
  for (const PodId pod : cluster.pods()) {
    if (pod.index() >= view_->snapshot().pods.size() && view_->record(pod).waits()) return false;
  }
  for (const Launch& launch : log.launches) {
    if (!requested_on(*view_, launch).fits_in(cluster[launch.node].node->allocatable)) return false;
  }
  Domains domains(cluster);
  for (const PodId pod : pods_) {
    const NodeId node = node_of(*view_, pod);
    if (!node || claim_problem(cluster.storage(), cluster[pod])) return false;
    if (!cluster[pod].node && depends_on_order(cluster.shape_of(pod))) return false;
    if (cluster[pod].node) cluster.unbind(pod);
    const NodeState& state = cluster[node];
    if (check_node(cluster.shape_of(pod), *state.node, state.usage) ||
        check_volumes(cluster.storage(), cluster[pod].claims, state, state.usage) ||
        AffinityCounts(domains, cluster.shape_of(pod)).check_anti_affinity(node))
      return false;
    cluster.bind(pod, node);
  }
  return true;
}

HourlyPrice CostLowerBound::checked_against(HourlyPrice cost) const {
  return checked_bound(bound_, cost, [&] { return plan_is_feasible(); });
}

std::vector<CostLowerBound::Purchase> CostLowerBound::greedy_fleet() const {
  const optimizer::BinOptions& bin_options = translation_->bin_options;
  std::vector<Purchase> fleet;
  for (const packing::Bin& bin : packing::pack(translation_->problem, "priced-greedy").bins) {
    const optimizer::BinOption& bin_option = bin_options.all[bin.type];
    if (const karpenter::NodeClaimTemplate* node_template =
            bin_options.equivalence_classes[bin_option.equivalence_class].node_template)
      fleet.push_back({&node_template->pool(), &node_template->table().type(bin_option.offer.type),
                       bin_option.offer.billed(node_template->table())});
  }
  return fleet;
}

}  // namespace sim::detail
