#include "sim/analysis/explain.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_explain_flags(po::options_description& flags) {
  // clang-format off
  flags.add_options()
      ("pod", one("[NAMESPACE/]NAME"), "why this pod is Pending, or has its node")
      ("node", one("NAME"), "why this node, running or new, is of its type and size");
  // clang-format on
  add_rebuild_flag(flags);
  add_fixes_flag(flags);
  add_fail_on_flag(flags);
}

ExitStatus run_explain(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  const Request request = read_request(call);
  const bool gate = fails_on_pending(flags);
  const sim::Explanation result =
      sim::explain(request.snapshot, request.catalog, request.options,
                   {value_of(flags, "pod").value_or(""), value_of(flags, "node").value_or("")});
  request.printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  return gate && result.pending_pods > 0 ? check_failed : ran;
}

}  // namespace

const Command explain_command{"explain",
                              "[FLAGS] INPUT...",
                              "Why pods are Pending, and which changes would place them",
                              "explain cluster.json\n"
                              "explain cluster.json --pod shop/web-7d9f-a",
                              add_explain_flags,
                              run_explain};

}  // namespace driver
