#include "sim/analysis/check.hpp"

#include "analysis/check/world.hpp"
#include "control/autoscaler/roster.hpp"

namespace sim {

CheckReport check(Snapshot snapshot, const Catalog& catalog, const Options& options, const Plan& plan) {
  using namespace detail::checker;
  detail::Warnings warnings;
  detail::autoscaler::call_roll(snapshot, catalog, options, warnings);
  World world{.snapshot = snapshot,
              .evidence = snapshot,
              .population = detail::workloads::reconcile(snapshot, options.scales, warnings)};
  world.report = {.warnings = world.snapshot.warnings, .price_source = catalog.price_source};
  warnings.append_to(world.report.warnings);

  build_fleet(world, catalog, options, plan);
  seat_pods(world, plan);
  check_nodes(world);
  check_volumes(world);
  check_topology(world);
  return std::move(world.report);
}

CheckReport check_actions(Snapshot snapshot, const Catalog& catalog, const Options& options,
                          const std::vector<Action>& actions) {
  using namespace detail::checker;
  detail::Warnings warnings;
  detail::autoscaler::call_roll(snapshot, catalog, options, warnings);
  detail::workloads::Population population = detail::workloads::reconcile(snapshot, options.scales, warnings);
  population.waits_for.clear();  // a pod that is evicted exists already
  const Snapshot evidence{.nodes = snapshot.nodes};
  CheckReport report{.warnings = snapshot.warnings, .price_source = catalog.price_source};
  warnings.append_to(report.warnings);
  for (std::size_t i = 0; i < actions.size(); ++i) {
    World world{.snapshot = snapshot, .evidence = evidence, .population = population};
    check_action(world, catalog, options, actions[i]);
    for (Violation& each : world.report.violations) each.message = fmt::format("in action {}, {}", i + 1, each.message);
    detail::append(report.violations, world.report.violations);
    detail::append(report.warnings, world.report.warnings);
  }
  return report;
}

}  // namespace sim
