#include "analysis/report.hpp"

#include <algorithm>
#include <map>

#include "analysis/caveats.hpp"
#include "analysis/root_cause.hpp"
#include "engine/amounts.hpp"

namespace sim::detail {
namespace {

constexpr auto by_pod = [](const auto& a, const auto& b) { return a.pod.name < b.pod.name; };

class Reporter {
 public:
  Reporter(const RunView& view, Plan& plan)
      : view_(view), cluster_(view.cluster()), record_(view.log()), ref_(view), plan_(plan) {}

  void add_moves() {
    IdVector<NodeId, std::optional<std::size_t>> new_node_of(cluster_.nodes().count);
    for (const Launch& launch : record_.launches) {
      new_node_of[launch.node] = plan_.new_nodes.size();
      add_node(launch);
    }
    for (const PodId pod : cluster_.pods()) {
      const PodRecord& record = record_.pods[pod];
      if (record.phase != PodPhase::Placed || is_daemon(pod)) continue;
      if (const std::optional<std::size_t> index = new_node_of[record.node]) {
        plan_.new_nodes[*index].pods.push_back(ref_(pod));
      } else {
        plan_.placements.push_back({ref_(pod), name_of(record.node)});
      }
    }
    for (const auto& [pod, node, preemptor] : record_.displacements) {
      plan_.evictions.push_back({ref_(pod), name_of(node), preemptor ? ref_(preemptor).name : ""});
    }
    for (NewNode& node : plan_.new_nodes) std::ranges::sort(node.pods, {}, &PodRef::name);
    std::ranges::sort(plan_.placements, by_pod);
  }

  void add_pending(RootCauses& causes) {
    for (const PodId pod : cluster_.pods()) {
      if (record_.pods[pod].phase != PodPhase::Waiting && record_.pods[pod].phase != PodPhase::Blocked) continue;
      (is_daemon(pod) ? plan_.pending_daemon_pods : plan_.pending)
          .push_back({ref_(pod), causes.of(pod), causes.scheduler_message(pod)});
    }
    std::ranges::sort(plan_.pending, by_pod);
    std::ranges::sort(plan_.pending_daemon_pods, by_pod);
    if (record_.loops) plan_.loop = describe_loop(record_.launches.back(), causes);
  }

 private:
  [[nodiscard]] bool is_daemon(PodId pod) const { return cluster_[pod].is_daemon; }
  [[nodiscard]] std::string name_of(NodeId node) const { return cluster_[node].node->name.str(); }

  void add_node(const Launch& launch) {
    NewNode& node = plan_.new_nodes.emplace_back(describe_launch(view_, launch));
    node.pods.reserve(cluster_[launch.node].pods.size());
    plan_.added_cost += node.price;
    plan_.highest_added_cost += node.highest_price;
  }

  std::string describe_loop(const Launch& launch, RootCauses& causes) {
    const PodId pod = launch.planned.front();
    if (launch.by_group) {
      return fmt::format("Cluster Autoscaler grows node group {} for {}, and kube-scheduler refuses each new node ({})",
                         launch.pool->name, ref_(pod).name, causes.disagreement(pod, launch.node));
    }
    return fmt::format(
        "Karpenter launches a {} from NodePool {} for {}; kube-scheduler refuses it ({}); Karpenter finds no room on "
        "it either, and launches another",
        launch.table->type(launch.offer.type).name, launch.pool->name, ref_(pod).name,
        causes.disagreement(pod, launch.node));
  }

  const RunView& view_;
  const Cluster& cluster_;
  const RunLog& record_;
  PodNames ref_;
  Plan& plan_;
};

}  // namespace

NewNode describe_launch(const RunView& view, const Launch& launch) {
  const TypeTable& table = *launch.table;
  const Market& market = table.markets()[launch.offer.market];
  const NodeState& state = view.cluster()[launch.node];
  const bool spot = market.capacity_type == value::spot;
  NewNode node{.name = state.node->name.str(),
               .pool = launch.pool->name.str(),
               .instance_type = table.type(launch.offer.type).name,
               .zone = market.zone.str(),
               .capacity_type = market.capacity_type.str(),
               .price = launch.offer.price,
               .round = launch.round,
               .price_estimated = market.reservation == nullptr &&
                                  (spot ? view.catalog().spot_estimated : view.catalog().on_demand_estimated),
               // EC2 takes the lowest price on demand, but weighs spare capacity too for spot.
               .highest_price = spot ? launch.options.back().price : launch.offer.price,
               .allocatable = to_amounts(state.node->allocatable),
               .estimated_allocatable = to_amounts(launch.estimate)};
  for (const Offer& option : launch.options) {
    const std::string& type = table.type(option.type).name;
    if (type != node.instance_type && !contains(node.alternatives, type)) node.alternatives.push_back(type);
  }
  for (const auto& [key, value] : state.node->labels) {
    const bool open = !launch.by_group && !karpenter::is_well_known(karpenter::canonical(key)) &&
                      !karpenter::is_restricted(key) && !launch.pool->labels.contains(key);
    if (open || (key == label::tenancy && value != value::default_name)) node.chosen_labels[key.str()] = value.str();
  }
  node.requested = to_amounts(requested_on(view, launch));
  return node;
}

Plan report_moves(const RunView& view) {
  Plan plan{.rounds = view.log().rounds, .price_source = view.catalog().price_source};
  if (const auto& packer = view.options().packer; packer && view.runs_karpenter()) plan.packer = packer->name;
  plan.time_to_run = view.log().last_placed_at;
  Reporter(view, plan).add_moves();
  return plan;
}

void report_troubles(const RunView& view, Plan& plan) {
  RootCauses causes(view);
  Reporter(view, plan).add_pending(causes);
  plan.unchecked_ceilings = unchecked_ceilings(view);
  plan.warnings = view.snapshot().warnings;
  Warnings warnings = view.warnings();
  warn_of_mismatches(view, view.options(), warnings);
  if (view.autoscales()) warn_of_signs(view.snapshot(), warnings);
  warnings.append_to(plan.warnings);
}

}  // namespace sim::detail
