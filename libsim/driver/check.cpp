#include "sim/analysis/check.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_check_flags(po::options_description& flags) {
  flags.add_options()("plan", one("FILE")->required(),
                      "what predict or consolidate wrote with -o json; - for standard input");
  add_rebuild_flag(flags);
}

ExitStatus run_check(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  Request request = read_request(call);
  const auto plan = sim::read_plan_or_actions(flags["plan"].as<std::string>());
  const sim::detail::Stopwatch stopwatch;
  const sim::CheckReport report =
      std::holds_alternative<sim::Plan>(plan)
          ? sim::check(std::move(request.snapshot), request.catalog, request.options, std::get<0>(plan))
          : sim::check_actions(std::move(request.snapshot), request.catalog, request.options, std::get<1>(plan));
  request.printer.print(report, stopwatch.seconds());
  return report.violations.empty() ? ran : check_failed;
}

}  // namespace

const Command check_command{"check",
                            "--plan FILE [FLAGS] INPUT...",
                            "Whether a plan keeps every hard rule, given the inputs and flags that it was made with",
                            "check --plan plan.json cluster.json",
                            add_check_flags,
                            run_check,
                            "text json"};

}  // namespace driver
