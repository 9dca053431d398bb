#include "sim/analysis/replay.hpp"

#include "sim/base/stopwatch.hpp"

#include "analysis/billing/replay_bill.hpp"
#include "analysis/commands/kept_reasons.hpp"
#include "analysis/commands/parts.hpp"
#include "analysis/diagnosis/root_cause.hpp"
#include "analysis/replay/rolls.hpp"
#include "analysis/replay/validation.hpp"
#include "analysis/report/caveats.hpp"
#include "analysis/report/omissions.hpp"
#include "engine/timed/timed_run.hpp"

namespace sim {
namespace {

/// An event may name a node group that only its nodes' labels show.
void discover_groups_for_events(Scenario& scenario, const Catalog& catalog, const Options& options) {
  const bool changes_groups = std::ranges::any_of(scenario.events, [](const ScenarioEvent& event) {
    const auto* deletion = std::get_if<ScenarioEvent::Delete>(&event.action);
    return std::holds_alternative<ScenarioEvent::Upgrade>(event.action) ||
           (deletion != nullptr && deletion->kind == "NodeGroup");
  });
  const auto is_created = [](const ScenarioEvent& each) {
    return std::holds_alternative<ScenarioEvent::CreateGroup>(each.action);
  };
  if (!changes_groups || std::ranges::any_of(scenario.events, is_created)) return;
  detail::Warnings warnings;
  detail::autoscaler::discover_all_groups(scenario.snapshot, catalog, options, warnings);
  warnings.append_to(scenario.snapshot.warnings);
}

Replay::Finding finding_on_kept_node(const detail::RunView& view, detail::NodeId node,
                                     const detail::disruption::Candidate& candidate,
                                     const detail::disruption::DisruptionBlocker& blocker) {
  using Kind = Replay::Finding::Kind;
  const bool waits_for_job =
      blocker.reason == KeepReason::DoNotDisruptPod && view.cluster()[blocker.pod].pod->owner.kind == WorkloadKind::Job;
  return {candidate.drift ? Kind::DriftedNodeKept : Kind::NodeKept, "Node " + view.cluster()[node].node->name.str(),
          why_node_stays(view, node, candidate, blocker),
          object_to_blame(view.cluster(), node, blocker, detail::pool_of(candidate)),
          waits_for_job || blocker.reason == KeepReason::NotYetConsidered};
}

}  // namespace

Replay replay(Scenario scenario, const Catalog& catalog, const Options& options, const ReplayOptions& replay_options) {
  using namespace detail;
  if (options.packer) throw InputError("a replay runs the autoscalers themselves, so it takes no packer");
  if (options.rounds) throw InputError("a replay ends with its duration, and not after some rounds");
  const Stopwatch stopwatch;
  Replay result{.name = scenario.name,
                .seed = options.seed,
                .price_source = catalog.price_source,
                .not_checked = list_omissions(scenario, options)};
  if (!scenario.spot.prices.empty())
    result.price_source.text += "; spot prices that the scenario's history has replace those";
  discover_groups_for_events(scenario, catalog, options);
  timed::TimedRun run(scenario, catalog, options, replay_options.timeline, result,
                      [](const RunView& state, std::span<const PodId> pods) {
                        RootCauses causes(state);
                        return map_to_vector(pods, [&](PodId pod) { return causes.of(pod); });
                      });
  const RunView& view = run.engine.view;
  validate(scenario, view.snapshot(), catalog);
  result.simulated = scope_of(view.snapshot());
  Warnings& warnings = run.engine.world.warnings();
  warn_of_mismatches(view, options, warnings);
  warn_of_unpriced_nodes(view, warnings);
  if (view.autoscales()) warn_of_launch_failures(view.snapshot(), warnings);

  run.run([&](Duration at, Duration end) {
    if (replay_options.progress) replay_options.progress(at, end);
    if (replay_options.watch) replay_options.watch(run.recorder.tally());
  });
  result.timing.solve_seconds = stopwatch.seconds();
  add_bill(view, run.recorder.charges(), run.recorder.cost_of_new_volumes(), result);
  run.disruption.examine_overdue([&](NodeId node, const disruption::DisruptionBlocker& blocker) {
    result.findings.push_back(finding_on_kept_node(view, node, run.candidates[node], blocker));
  });
  result.rolls = rolls_among(result.nodes, [](const Replay::Node&) { return true; });
  for (const Expectation& expected : scenario.expectations) {
    const double value = result.figure(expected.figure, expected.key);
    result.checks.push_back({expected, value, expected.allows(value)});
  }
  if (replay_options.final_snapshot)
    result.final_snapshot = std::make_shared<const Snapshot>(timed::take_snapshot(run));
  result.warnings = ranked_warnings(view.snapshot(), warnings);
  result.timing.analysis_seconds = stopwatch.seconds() - result.timing.solve_seconds;
  return result;
}

}  // namespace sim
