#include <algorithm>
#include <utility>

#include "control/cluster_autoscaler/discovery.hpp"
#include "control/cluster_autoscaler/templates.hpp"
#include "engine/rounds.hpp"

namespace sim::detail {

Rounds::Rounds(Snapshot snapshot, const Catalog& catalog, const Options& options, LaunchFaults faults,
               const Foresight& foresee)
    : snapshot_(std::move(snapshot)),
      catalog_(catalog),
      options_(options),
      faults_(std::move(faults)),
      population_(populate()),
      shapes_(snapshot_, list_templates(foresee)),
      cluster_(snapshot_, shapes_),
      tie_breaker_(options.seed),
      ec2_(snapshot_.account, options.unavailable),
      observed_capacity_(snapshot_),
      instance_types_(cluster_, catalog, snapshot_.symbols),
      allowance_(snapshot_),
      groups_(std::make_unique<autoscaler::AutoScalingGroups>(snapshot_, catalog, observed_capacity_)),
      templates_(std::make_unique<autoscaler::Templates>(cluster_, population_.daemons, catalog, snapshot_.symbols)) {
  classify_pods();
  survey_account();
}

Rounds::~Rounds() = default;

workloads::Population Rounds::populate() {
  snapshot_.scheduler.plugins = options_.plugins;
  const autoscaler::ActiveAutoscalers cast = autoscaler::discover_node_groups(snapshot_, catalog_, options_, warnings_);
  runs_karpenter_ = cast.karpenter;
  scales_groups_ = cast.cluster_autoscaler;
  return workloads::reconcile(snapshot_, options_.scales, warnings_);
}

std::vector<const Pod*> Rounds::list_templates(const Foresight& foresee) {
  std::vector<const Pod*> templates = map_to_vector(population_.daemons, [](const Pod& pod) { return &pod; });
  if (foresee) append(templates, foresee(snapshot_, warnings_));
  return templates;
}

void Rounds::begin() {
  if (!autoscales()) finish_upcoming_nodes();
  bind_new_claims();
  seat_nominated_pods();
  // Where only the autoscaler has work, its first decision sees the snapshot as it is, before any lacking DaemonSet pod
  // starts.
  const bool scheduler_has_work = std::ranges::any_of(queue_, [&](PodId pod) { return !record_.pods[pod].refused; });
  const auto is_presumed_to_run = [](const Node& node) { return node.presumed && !node.upcoming; };
  if (scheduler_has_work || !autoscales() || std::ranges::any_of(snapshot_.nodes, is_presumed_to_run)) start_daemons();
  schedule(false);
}

void Rounds::run() {
  begin();
  if (!autoscales()) return;
  if (options_.packer && runs_karpenter_) run_packer(*options_.packer);
  if (!record_.cut_short) provision(true, options_.rounds);
}

/// `first` is whether the snapshot's own transitions are still to be finished.
void Rounds::provision(bool first, std::optional<int> last_round) {
  for (;; first = false) {
    const std::size_t first_node = first ? 0 : cluster_.nodes().count;
    const std::size_t first_launch = record_.launches.size();
    const bool decided = decide(last_round);
    if (repeats_itself(first_launch)) return;
    if (decided && record_.rounds == last_round) return accept_plan(first_launch);

    const std::uint64_t before = cluster_.version();
    if (first) finish_snapshot_transitions();
    start_nodes(first_launch);
    start_daemons(first_node);
    schedule(true);
    if (cluster_.version() == before && first_launch == record_.launches.size() && !retry_) return;
  }
}

std::unique_ptr<karpenter::ClusterState> Rounds::fresh_cluster_state() {
  return std::make_unique<karpenter::ClusterState>(cluster_, instance_types_, ec2_, snapshot_.symbols,
                                                   std::span<const PodId>{});
}

std::optional<HourlyPrice> Rounds::price_of(NodeId node) {
  const Labels& labels = cluster_[node].node->labels;
  const NodePool* pool = find_named(snapshot_.pools, labels.get(label::pool));
  return detail::price_of(labels, catalog_, pool != nullptr ? instance_types_.table_for(*pool) : nullptr);
}

PodId Rounds::held_back_by(PodId pod) const {
  const auto found = population_.waits_for.find(pod);
  if (found == population_.waits_for.end()) return {};
  const PodId* blocker = find_if(found->second, [&](PodId other) {
    return !cluster_[other].node || record_.pods[other].phase == PodPhase::Blocked;
  });
  return blocker != nullptr ? *blocker : PodId{};
}

}  // namespace sim::detail
