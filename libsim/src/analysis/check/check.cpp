#include "sim/analysis/check.hpp"

#include "analysis/check/rules.hpp"

namespace sim {

void detail::checker::check_plan(World& world, const Plan& plan) {
  buy_nodes(world, plan);
  seat_pods(world, plan);
  check_nodes(world);
  check_volumes(world);
  check_affinities(world);
  check_spreads(world);
}

CheckReport check(Snapshot snapshot, const Catalog& catalog, const Options& options, const Plan& plan) {
  detail::checker::World world(std::move(snapshot), catalog, options);
  check_plan(world, plan);
  check_none_is_missing(world);
  return std::move(world.report);
}

CheckReport check_actions(Snapshot snapshot, const Catalog& catalog, const Options& options,
                          const std::vector<Action>& actions) {
  detail::checker::World world(std::move(snapshot), catalog, options);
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
