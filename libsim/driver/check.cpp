#include "sim/analysis/check.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_check_flags(po::options_description& flags) {
  flags.add_options()("plan", po::value<std::string>()->value_name("FILE")->required(),
                      "what `predict -o json` wrote; - for standard input");
}

ExitStatus run_check(const po::variables_map& flags) {
  required_inputs(flags);
  Request request = read_request(flags);
  const sim::Plan plan = sim::read_plan(flags["plan"].as<std::string>());
  const sim::detail::Stopwatch stopwatch;
  const sim::CheckReport report = sim::check(std::move(request.snapshot), request.catalog, request.options, plan);
  request.printer.print(report, stopwatch.seconds());
  return report.violations.empty() ? ran : check_failed;
}

}  // namespace

const Command check_command{"check", "--plan FILE [FLAGS] INPUT...",
                            "Whether a plan keeps every hard rule, given the inputs and flags that it was made with",
                            add_check_flags, run_check};

}  // namespace driver
