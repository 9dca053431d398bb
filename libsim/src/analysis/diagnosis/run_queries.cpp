#include "analysis/diagnosis/run_queries.hpp"

#include "sim/detail/workloads/templates.hpp"

namespace sim::detail {

Resources requested_on(const RunView& view, const Launch& launch) {
  const NodeState& state = view.cluster()[launch.node];
  Resources requested = state.usage.requested;
  if (state.phase == NodePhase::Launched) {
    for (const PodId pod : launch.planned) requested += view.cluster().shape_of(pod).requests;
    requested += workloads::daemon_requests(view.daemons(), *state.node);
  }
  return requested;
}

PodRef PodNames::operator()(PodId id) {
  const Cluster& cluster = view_.cluster();
  const Pod& pod = *cluster[id].pod;
  if (!has_controller(pod)) return {pod.full_name(), pod.full_name()};
  std::string& workload = workloads_[cluster[id].shape];
  if (workload.empty()) workload = cluster.shapes().owners().workload_name(pod);
  const bool from_template = id.index() >= view_.snapshot().pods.size();
  return {from_template ? fmt::format("{}-{}", pod.full_name(), cluster[view_.record(id).node].node->name)
                        : pod.full_name(),
          workload};
}

}  // namespace sim::detail
