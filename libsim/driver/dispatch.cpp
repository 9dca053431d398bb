// Finds the command, and turns whatever it throws into a message and an exit status.

#include "sim/base/nearest.hpp"

#include "command.hpp"

namespace driver {
namespace {

void print_overview(std::ostream& out) {
  out << "provsim predicts offline what kube-scheduler, Karpenter and Cluster Autoscaler will do with a cluster.\n\n"
         "Usage: provsim COMMAND [FLAGS] INPUT...\n\n";
  for (const Command* command : all_commands()) out << fmt::format("  {:<15}{}\n", command->name, command->summary);
  out << "\nAn INPUT is a file, a folder or -, in JSON or YAML. `provsim COMMAND --help` has examples and the flags.\n";
}

/// Finds the command, and removes its one or two words from the arguments.
const Command& take_command(std::vector<std::string>& arguments) {
  const std::ptrdiff_t words = arguments.size() > 1 && arguments[0] == "catalog" && arguments[1] == "fetch" ? 2 : 1;
  const std::string name = fmt::format("{}", fmt::join(arguments.begin(), arguments.begin() + words, " "));
  arguments.erase(arguments.begin(), arguments.begin() + words);
  const auto commands = all_commands();
  if (const auto found = std::ranges::find(commands, name, &Command::name); found != commands.end()) return **found;
  refuse("\"{}\" is not a command; {}", name, name_nearest(name, map_to_vector(commands, &Command::name)));
}

ExitStatus dispatch(std::vector<std::string> arguments, Call call) {
  if (arguments.empty()) {
    print_overview(*call.err);
    return bad_input;
  }
  const std::string word = arguments.front();
  if (word == "help" && arguments.size() > 1) {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  } else if (word == "--help" || word == "-h" || word == "help") {
    print_overview(*call.out);
    return ran;
  } else if (word == "--version") {
    *call.out << fmt::format("provsim {}, modelling kube-scheduler {}, Karpenter {} and Cluster Autoscaler {}\n",
                             PROVSIM_VERSION, sim::modelled_kubernetes, sim::modelled_karpenter,
                             sim::modelled_cluster_autoscaler);
    return ran;
  }
  const Command& command = *(call.command = &take_command(arguments));
  try {
    call.flags = parse_flags(command, arguments);
    if (call.flags.count("help") != 0) {
      *call.out << flags_of(command);
      return ran;
    }
    po::notify(call.flags);
    output_format(call);
    return command.run(call);
  } catch (const po::error& error) {
    refuse("{}; see `provsim {} --help`", error.what(), command.name);
  }
}

}  // namespace

std::span<const Command* const> all_commands() {
  static constexpr std::array commands{
      &review_command,  &predict_command,       &explain_command, &rehearse_command, &consolidate_command,
      &cost_command,    &replay_command,        &compare_command, &tune_command,     &headroom_command,
      &record_command,  &backtest_command,      &test_command,    &diff_command,     &check_command,
      &catalog_command, &catalog_fetch_command, &pack_command,    &files_command,    &completion_command};
  return commands;
}

}  // namespace driver

int sim::run_driver(const std::vector<std::string>& arguments, const Extensions& extensions, std::ostream& out,
                    std::ostream& err) {
  using namespace driver;
  const auto fail = [&](ExitStatus status, std::string_view message) {
    err << "provsim: " << printable(message) << '\n';
    return status;
  };
  try {
    const ExitStatus status = dispatch(arguments, {.extensions = &extensions, .out = &out, .err = &err});
    return out.flush() ? status : fail(bad_input, "the result could not be written; is the disk full?");
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const packing::PackerError& error) {
    return fail(check_failed, error.what());
  } catch (const std::bad_alloc&) {
    return fail(bad_input, "there is not enough memory for these inputs");
  } catch (const std::exception& error) {
    return fail(our_bug, std::string("internal error, please report it: ") + error.what());
  }
}
