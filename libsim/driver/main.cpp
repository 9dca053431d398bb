#include <array>
#include <exception>
#include <new>
#include <span>

#include "sim/base/text.hpp"

#include "command.hpp"

namespace driver {
namespace {

constexpr std::array commands{&predict_command,     &explain_command, &rehearse_command,
                              &consolidate_command, &replay_command,  &compare_command,
                              &check_command,       &catalog_command, &pack_command};

void print_overview(std::ostream& out) {
  out << "provsim predicts offline what kube-scheduler, Karpenter and Cluster Autoscaler will do with a cluster.\n\n"
         "Usage: provsim COMMAND [FLAGS] INPUT...\n\n";
  for (const Command* command : commands) out << fmt::format("  {:<13}{}\n", command->name, command->summary);
  out << "\nAn INPUT is a file, a folder or -, in JSON or YAML. `provsim COMMAND --help` lists the flags.\n";
}

ExitStatus run_command(const Command& command, const std::vector<std::string>& arguments) {
  Call call{&command, parse_flags(command, arguments)};
  if (call.flags.count("help") != 0) {
    std::cout << flags_of(command);
    return ran;
  }
  po::notify(call.flags);
  return command.run(call);
}

ExitStatus run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    print_overview(std::cerr);
    return bad_input;
  }
  const std::string& word = arguments.front();
  if (word == "--help" || word == "-h" || word == "help") {
    print_overview(std::cout);
    return ran;
  }
  if (word == "--version") {
    std::cout << fmt::format("provsim {}, modelling kube-scheduler {}, Karpenter {} and Cluster Autoscaler {}\n",
                             PROVSIM_VERSION, sim::modelled_kubernetes, sim::modelled_karpenter,
                             sim::modelled_cluster_autoscaler);
    return ran;
  }
  const auto* command = sim::detail::find_if(commands, [&](const Command* each) { return each->name == word; });
  if (command == nullptr) throw sim::InputError(fmt::format("\"{}\" is not a command; see `provsim --help`", word));
  try {
    return run_command(**command, {arguments.begin() + 1, arguments.end()});
  } catch (const po::error& error) {
    throw sim::InputError(fmt::format("{}; see `provsim {} --help`", error.what(), word));
  }
}

ExitStatus fail(ExitStatus status, std::string_view message) {
  std::cerr << "provsim: " << sim::printable(message) << '\n';
  return status;
}

}  // namespace
}  // namespace driver

int main(int argc, char** argv) {
  using namespace driver;
  try {
    const std::span words(argv, static_cast<std::size_t>(argc));
    const ExitStatus status = run({words.begin() + 1, words.end()});
    return std::cout.flush() ? status : fail(bad_input, "the result could not be written; is the disk full?");
  } catch (const sim::InputError& error) {
    return fail(bad_input, error.what());
  } catch (const sim::packing::PackerError& error) {
    return fail(check_failed, error.what());
  } catch (const std::bad_alloc&) {
    return fail(bad_input, "there is not enough memory for these inputs");
  } catch (const std::exception& error) {
    return fail(our_bug, std::string("internal error, please report it: ") + error.what());
  }
}
