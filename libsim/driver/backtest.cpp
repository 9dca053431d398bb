#include "sim/analysis/backtest.hpp"

#include "command.hpp"

namespace driver {
namespace {

ExitStatus run_backtest(Call& call) {
  required_inputs(call.flags);
  if (reads_live_cluster(call.flags))
    throw sim::InputError("a backtest needs a recording; make one with `provsim record --watch 2h --out FILE`");
  Printer printer(call);
  ReplayRequest request = read_replay_request(call, open_inputs(call));
  printer.finish_reading();
  const sim::Backtest result = sim::backtest(std::move(request.scenario), request.catalog, request.options);
  printer.print(result, result.replay.timing.solve_seconds, result.replay.timing.analysis_seconds);
  return ran;
}

}  // namespace

const Command backtest_command{
    .name = "backtest",
    .usage = "[FLAGS] RECORDING",
    .summary = "What your cluster did while it was recorded, beside what a replay says it would do",
    .examples = "backtest timeline.json",
    .flags = {},
    .run = run_backtest};

}  // namespace driver
