#include "sim/analysis/rehearse.hpp"

#include "sim/io/arguments.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_rehearse_flags(po::options_description& flags) {
  flags.add_options()("fault", many("CAPACITY/ZONE[/TYPE]"),
                      "rehearse this in place of the usual faults; globs; may repeat");
  add_fixes_flag(flags);
  add_fail_on_flag(flags);
}

ExitStatus run_rehearse(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  const Request request = read_request(call);
  const bool gate = fails_on_pending(flags);
  const auto faults = sim::detail::map_to_vector(values_of(flags, "fault"), sim::parse_offering_pattern);
  const sim::Rehearsal result = sim::rehearse(request.snapshot, request.catalog, request.options, faults);
  request.printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  const bool harmed =
      std::ranges::any_of(result.faults, [](const sim::FaultOutcome& each) { return each.pending_pods > 0; });
  return gate && (harmed || result.already_pending > 0) ? check_failed : ran;
}

}  // namespace

const Command rehearse_command{"rehearse",
                               "[FLAGS] INPUT...",
                               "What cannot come back if a zone, spot or an instance family is lost",
                               "rehearse cluster.json\n"
                               "rehearse cluster.json --fault spot/us-east-1a --fail-on pending",
                               add_rehearse_flags,
                               run_rehearse};

}  // namespace driver
