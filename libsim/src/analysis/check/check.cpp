#include "sim/analysis/check.hpp"

#include "analysis/check/world.hpp"

namespace sim {

CheckReport check(Snapshot snapshot, const Catalog& catalog, const Options& options, const Plan& plan) {
  using namespace detail::checker;
  detail::Warnings warnings;
  World world{.snapshot = snapshot, .population = detail::workloads::reconcile(snapshot, options.scales, warnings)};
  world.report = {.warnings = world.snapshot.warnings, .price_source = catalog.price_source};
  warnings.append_to(world.report.warnings);

  build_fleet(world, catalog, options, plan);
  seat_pods(world, plan);
  check_nodes(world);
  check_volumes(world);
  check_topology(world);
  return std::move(world.report);
}

}  // namespace sim
