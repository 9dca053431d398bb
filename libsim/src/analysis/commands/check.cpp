#include "sim/analysis/check.hpp"

#include "sim/detail/workloads/reconciler.hpp"

#include "analysis/check/rules.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim {
namespace {

using namespace detail;

/// The checker takes from the controllers which node groups and pods exist, and nothing about where pods may run.
checker::ClusterModel model_for_checker(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  Warnings warnings;
  autoscaler::discover_node_groups(snapshot, catalog, options, warnings);
  workloads::Population workloads = workloads::reconcile(snapshot, options.scales, warnings);
  warnings.append_to(snapshot.warnings);
  // A plan is checked as it stands once the rollouts are over.
  for (const auto& [pod, outdated] : workloads.replaces) snapshot.pods[outdated.index()].finished = true;
  return {std::move(snapshot),
          {std::move(workloads.refused), std::move(workloads.waits_for), std::move(workloads.daemons)},
          catalog,
          options};
}

}  // namespace

CheckReport check(Snapshot snapshot, const Catalog& catalog, const Options& options, const Plan& plan) {
  checker::ClusterModel model = model_for_checker(std::move(snapshot), catalog, options);
  check_plan(model, plan);
  check_none_is_missing(model);
  return std::move(model.report);
}

CheckReport check_actions(Snapshot snapshot, const Catalog& catalog, const Options& options,
                          const std::vector<Action>& actions) {
  checker::ClusterModel model = model_for_checker(std::move(snapshot), catalog, options);
  model.workloads.waits_for.clear();  // a pod that is evicted exists already
  std::vector<Violation>& violations = model.report.violations;
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const std::size_t earlier = violations.size();
    check_action(model, actions[i]);
    for (Violation& each : std::span(violations).subspan(earlier))
      each.message = fmt::format("in action {}, {}", i + 1, each.message);
  }
  return std::move(model.report);
}

}  // namespace sim
