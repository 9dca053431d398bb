#include "sim/analysis/consolidate.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_consolidate_flags(po::options_description& flags) {
  flags.add_options()(
      "advice", one("auto|always|never"),
      "measure each blocker by running again without it; auto does for twelve, unless the cluster is large")(
      "max-evictions", one("N"), "the best saving for at most N moves; implies --packer best")(
      "fail-on", many("drift-blocked|pending"),
      "exit with 1 if a drifted node cannot be replaced, or a pod ends up Pending; may repeat");
}

ExitStatus run_consolidate(Call& call) {
  required_inputs(call.flags);
  Request request = read_request(call);
  const std::vector<std::string> gates = fails_on(call.flags, "drift-blocked pending");
  const sim::Consolidation result = sim::consolidate(std::move(request.snapshot), request.catalog, request.options);
  request.printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  const bool blocked =
      sim::detail::contains(gates, "drift-blocked") && std::ranges::any_of(result.kept, &sim::KeptNode::drifted);
  return blocked || (sim::detail::contains(gates, "pending") && !result.pending.empty()) ? check_failed : ran;
}

}  // namespace

const Command consolidate_command{"consolidate",
                                  "[FLAGS] INPUT...",
                                  "Which nodes the autoscaler will remove or replace, and why it keeps the rest",
                                  "consolidate cluster.json\n"
                                  "consolidate cluster.json new-nodepool.yaml --fail-on drift-blocked",
                                  add_consolidate_flags,
                                  run_consolidate};

}  // namespace driver
