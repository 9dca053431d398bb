#include "sim/io/regression.hpp"

#include "command.hpp"

namespace driver {
namespace {

ExitStatus run_diff(Call& call) {
  const std::vector<std::string> files = values_of(call.flags, "input");
  if (files.size() != 2) throw po::error("it takes two results, the earlier one first");
  const sim::Gate gate = read_gate(call.flags, sim::Gate::On::Excess);
  const sim::Outcome before = sim::read_outcome(files[0]);
  const sim::Difference difference = sim::diff(before, sim::read_outcome(files[1]), gate);
  print_report(call, difference);
  return difference.fails ? check_failed : ran;
}

}  // namespace

const Command diff_command{"diff",
                           "[FLAGS] BEFORE AFTER",
                           "What differs between two results, by meaning and not by name",
                           "diff plan.json changed.json\n"
                           "diff plan.json changed.json --fail-on worse --max-increase cost=5% -o markdown",
                           add_gate_flags,
                           run_diff,
                           "text json markdown",
                           false};

}  // namespace driver
