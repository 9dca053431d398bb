#include "engine/run_view.hpp"

#include "control/cluster_autoscaler/templates.hpp"
#include "control/optimizer/planning_context.hpp"
#include "engine/rounds.hpp"

namespace sim::detail {

const Snapshot& RunView::snapshot() const { return rounds_.snapshot(); }
const Catalog& RunView::catalog() const { return rounds_.catalog(); }
const Options& RunView::options() const { return rounds_.options(); }
const Cluster& RunView::cluster() const { return rounds_.cluster(); }
const RunLog& RunView::log() const { return rounds_.record(); }
const LaunchFaults& RunView::faults() const { return rounds_.faults(); }
const Ec2& RunView::ec2() const { return rounds_.ec2(); }
const ObservedCapacity& RunView::observed_capacity() const { return rounds_.observed_capacity(); }
const Warnings& RunView::warnings() const { return rounds_.warnings(); }
std::span<const Pod> RunView::daemons() const { return rounds_.population().daemons; }
Symbols& RunView::symbols() const { return rounds_.symbols(); }
bool RunView::runs_karpenter() const { return rounds_.runs_karpenter(); }
bool RunView::scales_groups() const { return rounds_.scales_groups(); }
PodId RunView::held_back_by(PodId pod) const { return rounds_.held_back_by(pod); }
std::optional<HourlyPrice> RunView::price_of(NodeId node) const { return rounds_.price_of(node); }
karpenter::Provisioner* RunView::last_decision() const { return rounds_.last_decision(); }
std::unique_ptr<karpenter::ClusterState> RunView::fresh_cluster_state() const { return rounds_.fresh_cluster_state(); }
const autoscaler::AutoScalingGroups& RunView::groups() const { return rounds_.groups(); }
const autoscaler::Templates& RunView::templates() const {
  TieBreaker first_of_ties;
  rounds_.templates().refresh(rounds_.groups(), first_of_ties);
  return rounds_.templates();
}
optimizer::PlanningContext RunView::planning_context(const Cluster& cluster, const Ec2& ec2) const {
  return rounds_.planning_context(cluster, ec2);
}

}  // namespace sim::detail
