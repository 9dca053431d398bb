#include "sim/analysis/predict.hpp"

#include <algorithm>

#include "sim/base/parallel.hpp"

#include "analysis/advice.hpp"
#include "analysis/caveats.hpp"
#include "analysis/report.hpp"
#include "analysis/scene.hpp"

namespace sim {
namespace {

using namespace detail;

bool is_small(const Snapshot& snapshot) { return snapshot.pods.size() <= most_pods_rerun; }

/// With advice, if there is an `original` of the engine's snapshot to try it on.
Plan analyse(Engine& engine, const std::optional<Snapshot>& original) {
  const Options& options = engine.options();
  Plan plan;
  std::optional<Yardstick> yardstick;
  HourlyPrice bound;
  parallel_runs(engine.record().launches.empty() ? 1 : 2, 1, options.budget.threads,
                [&](std::size_t begin, std::size_t end) {
                  if (begin == 0) plan = report_moves(engine);
                  if (end == 2) bound = yardstick.emplace(engine).lower_bound();
                });
  report_troubles(engine, plan);
  plan.scene = draw_scene(engine);
  warn_of_drift(engine.snapshot(), plan.warnings);
  warn_of_timed_objects(engine.snapshot(), plan.warnings);
  // A plan that takes Karpenter at its word may put more on a node than it holds.
  plan.lower_bound = std::min(bound, plan.added_cost);

  const bool any_by_group = std::ranges::any_of(engine.record().launches, &Launch::by_group);
  const Advise advise = options.packer || any_by_group ? Advise::Never : options.advise;
  const bool wide_gap = plan.added_cost.usd() > 1.1 * plan.lower_bound.usd();
  if (!yardstick || advise == Advise::Never || (advise == Advise::Auto && !wide_gap)) return plan;
  plan.advice_skipped = advise == Advise::Auto && !is_small(engine.snapshot());
  if (original && !plan.advice_skipped) plan.advice = find_advice(*original, engine, *yardstick);
  return plan;
}

}  // namespace

Plan predict(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  const Stopwatch whole;
  const bool may_advise = !options.packer && !snapshot.pools.empty() &&
                          (options.advise == Advise::Always || (options.advise == Advise::Auto && is_small(snapshot)));
  const std::optional<Snapshot> original = may_advise ? std::optional(snapshot) : std::nullopt;

  const Stopwatch solving;
  // Affinity is settled before a packer sees the problem, and not always well. So `best` has Karpenter for a rival.
  Options without_packer = options;
  without_packer.packer.reset();
  std::optional<Engine> rival;
  if (options.packer && options.packer->name == "best" && !options.rounds && is_small(snapshot)) {
    rival.emplace(snapshot, catalog, without_packer);
    if (is_small(rival->snapshot())) {
      rival->run();
    } else {
      rival.reset();
    }
  }
  Options remaining = options;
  if (options.budget.seconds) remaining.budget.seconds = *options.budget.seconds - solving.seconds();
  Engine engine(std::move(snapshot), catalog, remaining);
  engine.run();
  const bool rival_wins = rival && rival->record().outcome() < engine.record().outcome();
  const double solve_seconds = solving.seconds();

  Plan plan = analyse(rival_wins ? *rival : engine, original);
  if (rival_wins)
    plan.warnings.emplace_back("the packer's plan is worse than Karpenter's own, which is shown in its place");
  plan.timing = {solve_seconds, whole.seconds() - solve_seconds};
  return plan;
}

ExportedProblem export_problem(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  Engine engine(std::move(snapshot), catalog, options);
  auto [problem, left_out] = engine.pose_problem();
  ExportedProblem exported{std::move(problem)};
  if (left_out > 0) {
    exported.warnings.push_back(fmt::format(
        "the exported problem leaves out {} that no node can take, or that must wait for others to be placed",
        counted(left_out, "pod")));
  }
  return exported;
}

}  // namespace sim
