#include <array>

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>

#include "command.hpp"

namespace driver {

po::options_description flags_of(const Command& command) {
  std::string heading =
      fmt::format("Usage: provsim {} {}\n\n{}.\n\nExamples:\n", command.name, command.usage, command.summary);
  for (const std::string_view example : sim::detail::split(command.examples, "\n"))
    heading += fmt::format("  provsim {}\n", example);
  po::options_description shown(heading + "\nFlags", 110);
  command.add_flags(shown);
  std::string formats(command.formats);
  std::ranges::replace(formats, ' ', '|');
  // clang-format off
  shown.add_options()
      ("output,o", one(formats.c_str()), "results go to standard output, warnings to standard error")
      ("help,h", "show this");
  // clang-format on
  return command.has_common_flags ? shown.add(common_flags()) : shown;
}

po::variables_map parse_flags(const Command& command, const std::vector<std::string>& words) {
  po::options_description all = flags_of(command);
  all.add_options()("input", po::value<std::vector<std::string>>());
  // A flag may not be abbreviated, or adding a new one could break a script.
  constexpr int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  po::variables_map flags;
  po::store(po::command_line_parser(words)
                .options(all)
                .positional(po::positional_options_description().add("input", -1))
                .style(style)
                .extra_parser(parse_switch)
                .run(),
            flags);
  return flags;
}

void adopt_args(Call& call, const sim::Inputs& inputs) {
  const std::vector<sim::Invocation> scenarios = inputs.invocations();
  if (scenarios.size() != 1 || scenarios.front().args.empty()) return;
  const sim::Invocation& invocation = scenarios.front();
  if (invocation.command != call.command->name)
    return call.warnings.push_back(
        fmt::format("{}: spec.args is for {}, and is left out", invocation.file, invocation.command));
  po::variables_map given;
  try {
    given = parse_flags(*call.command, invocation.args);
  } catch (const po::error& error) {
    throw sim::InputError(
        fmt::format("{}: spec.args: {}; see `provsim {} --help`", invocation.file, error.what(), invocation.command));
  }
  if (given.count("input") != 0 || given.count("help") != 0) {
    throw sim::InputError(fmt::format("{}: spec.args: \"{}\" is not a setting; list files under spec.inputs",
                                      invocation.file,
                                      given.count("input") != 0 ? values_of(given, "input").front() : "--help"));
  }
  // These add up, and those of the command line come last. Any other flag there replaces the Scenario's.
  constexpr std::array edits{"scale", "patch", "delete", "unavailable", "discount"};
  for (auto& [name, value] : given) {
    const auto [entry, added] = call.flags.try_emplace(name, value);
    if (added || !sim::detail::contains(edits, name)) continue;
    sim::detail::append(value.as<std::vector<std::string>>(), values_of(call.flags, name));
    entry->second = value;
  }
}

}  // namespace driver
