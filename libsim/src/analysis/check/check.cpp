#include "sim/analysis/check.hpp"

#include "sim/detail/workloads/reconciler.hpp"

#include "analysis/check/rules.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim {
namespace {

using namespace detail;

/// The checker takes from the controllers which node groups and pods exist, and nothing about where pods may run.
checker::World model_for_checker(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  Warnings warnings;
  autoscaler::discover_node_groups(snapshot, catalog, options, warnings);
  workloads::Population population = workloads::reconcile(snapshot, options.scales, warnings);
  warnings.append_to(snapshot.warnings);
  return {std::move(snapshot),
          {std::move(population.refused), std::move(population.waits_for), std::move(population.daemons)},
          catalog,
          options};
}

}  // namespace

CheckReport check(Snapshot snapshot, const Catalog& catalog, const Options& options, const Plan& plan) {
  checker::World world = model_for_checker(std::move(snapshot), catalog, options);
  check_plan(world, plan);
  check_none_is_missing(world);
  return std::move(world.report);
}

CheckReport check_actions(Snapshot snapshot, const Catalog& catalog, const Options& options,
                          const std::vector<Action>& actions) {
  checker::World world = model_for_checker(std::move(snapshot), catalog, options);
  world.population.waits_for.clear();  // a pod that is evicted exists already
  std::vector<Violation>& violations = world.report.violations;
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const std::size_t earlier = violations.size();
    check_action(world, actions[i]);
    for (Violation& each : std::span(violations).subspan(earlier))
      each.message = fmt::format("in action {}, {}", i + 1, each.message);
  }
  return std::move(world.report);
}

}  // namespace sim
