#include "sim/analysis/seeds.hpp"

#include "command.hpp"

namespace driver {
namespace {

/// Calls `run` with options that show a progress line once a second has passed.
template <class Run>
auto with_progress(const Call& call, sim::ReplayOptions replay_options, Run run) {
  const ProgressLine line(*call.err);
  const Stopwatch stopwatch;
  replay_options.progress = [&, next = 1.0](sim::Duration at, sim::Duration end) mutable {
    if (stopwatch.seconds() < next) return;
    next = stopwatch.seconds() + 0.1;
    line.show(fmt::format("replaying: {}%", 100 * at / std::max({end, at, sim::Duration(1)})));
  };
  return run(replay_options);
}

ExitStatus run_replay(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  sim::Inputs inputs = open_inputs(call);
  adopt_args(call, inputs);
  guard_inputs(flags, "final-snapshot", inputs);
  const std::vector<std::string> gates = fails_on(flags, "expect pending");
  const auto seeds = number_of(flags, "seeds", 1, sim::most_seeds);
  const auto final_file = value_of(flags, "final-snapshot");
  const auto timeline = value_of(flags, "timeline");
  if (timeline && timeline != "all" && timeline != "none") refuse("--timeline is \"{}\"; write all or none", *timeline);

  Printer printer(call);
  ReplayRequest request = read_replay_request(call, std::move(inputs));
  if (contains(gates, "expect") && request.scenario.expectations.empty())
    request.scenario.snapshot.warnings.emplace_back("--fail-on expect cannot fail, as there is no `expect`");
  printer.finish_reading();

  const sim::ReplayOptions replay_options{.timeline = timeline != "none", .final_snapshot = final_file.has_value()};
  const auto report = [&](const auto& result, const sim::Replay& shown, bool any_pending) {
    if (final_file) sim::save_snapshot(*shown.final_snapshot, *final_file);
    printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds, timeline == "all");
    const bool unmet = !std::ranges::all_of(result.checks, &sim::Replay::Check::met);
    return gate_status(call, (unmet && contains(gates, "expect")) || (any_pending && contains(gates, "pending")),
                       shown.not_checked);
  };
  if (!seeds) {
    const sim::Replay result = with_progress(call, replay_options, [&](const sim::ReplayOptions& watched) {
      return printer.writes_json()
                 ? sim::replay(std::move(request.scenario), request.catalog, request.options, watched)
                 : sim::replay_with_range(request.scenario, request.catalog, request.options, watched);
    });
    return report(result, result, result.figure("pendingPods") > 0);
  }
  const sim::SeededReplays result = with_progress(call, replay_options, [&](const sim::ReplayOptions& watched) {
    return sim::replay_seeds(request.scenario, request.catalog, *seeds, request.options, watched);
  });
  return report(result, result.first, result.range("pendingPods").max > 0);
}

}  // namespace

const Command replay_command{
    .name = "replay",
    .usage = "[FLAGS] INPUT...",
    .summary = "What a Scenario costs over time, how long pods wait, and what kept them waiting",
    .examples =
        "replay day.yaml\n"
        "replay day.yaml --seeds 5 --fail-on expect",
    .flags = {duration_flag,
              {"seeds", one("N"), "run with N seeds, from --seed or 1 upward, and give each figure's range"},
              {"final-snapshot", one("FILE"), "also write the cluster as it ends, for any command to read"},
              {"timeline", one("all|none"), "by default the text shows a screenful of it, and JSON all"},
              {"fail-on", many("expect|pending"),
               "exit with 1 if an expectation fails, or a pod is Pending at the end; may repeat"}},
    .run = run_replay};

}  // namespace driver
