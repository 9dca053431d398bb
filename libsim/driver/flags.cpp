// The flags that several commands take, and the parsing of all flags.

#include <array>

#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>

#include "command.hpp"

namespace driver {
namespace {

constexpr unsigned help_width = 110;

const po::value_semantic* semantic_of(const Operand& operand) {
  using Use = Operand::Use;
  if (operand.use == Use::None) return new po::untyped_value(true);
  if (operand.use == Use::Repeated) return po::value<std::vector<std::string>>()->value_name(operand.name);
  auto* value = po::value<std::string>()->value_name(operand.name);
  if (operand.use == Use::Boolean) return value->implicit_value("true");
  return operand.use == Use::Required ? value->required() : value;
}

po::options_description flag_group(const std::string& heading, const std::vector<Flag>& flags) {
  po::options_description group(heading, help_width);
  for (const Flag& flag : flags) group.add_options()(flag.name, semantic_of(flag.operand), flag.help);
  return group;
}

/// As in Go, a flag that is a switch takes its value only after an equals sign, so the next word stays an input.
std::pair<std::string, std::string> parse_switch(const std::string& word) {
  if (!word.starts_with("--") || word == "--") return {};
  const po::options_description settings = cluster_autoscaler_flags();
  const po::option_description* flag = settings.find_nothrow(word.substr(2), false);
  if (flag == nullptr || flag->semantic()->min_tokens() > 0) return {};
  return {flag->long_name(), "true"};
}

}  // namespace

// clang-format off
po::options_description cluster_autoscaler_flags() {
  constexpr Operand boolean{"BOOL", Operand::Use::Boolean};
  return flag_group("Cluster Autoscaler's settings, by default from its Deployment", {
      {"expander", one("NAME,..."), "least-waste, most-pods, least-nodes, priority or random; each narrows the choice in turn"},
      {"balance-similar-node-groups", boolean, "share a scale-up among groups that are alike"},
      {"max-nodes-total", one("N"), "the most nodes in the cluster"},
      {"scale-down-utilization-threshold", one("FRACTION"), "a node that is less requested may go; 0.5 by default"},
      {"scale-down-unneeded-time", one("DURATION"), "how long a node is unneeded before it goes; 10m by default"},
      {"ignore-daemonsets-utilization", boolean, "leave DaemonSets out of a node's utilization"},
      {"skip-nodes-with-local-storage", boolean, "keep nodes with pods that use a hostPath or emptyDir; true by default"},
      {"skip-nodes-with-system-pods", boolean, "keep nodes with kube-system pods that have no budget; true by default"}});
}

po::options_description cluster_flags() {
  po::options_description cluster = flag_group("The cluster", {
      {"live", {}, "read the current context through kubectl, ahead of any files"},
      {"context", one("NAME"), "the same with this context"},
      {"kubeconfig", one("FILE"), "the same with this file"},
      var_flag,
      chart_flag,
      {"catalog", one("DIR"), "a folder of AWS CLI output, in place of the embedded catalog"},
      {"region", one("NAME"), "by default the catalog's or the nodes', else us-east-1"},
      {"discount", many("CAPACITY[/TYPE]=PERCENT"), "take your discount off the bill for those; globs; may repeat"},
      {"scale", many("[KIND/]NAMESPACE/NAME=N"), "set replicas, or multiply them with =3x; globs; may repeat"},
      {"patch", many("FILE"), "apply merge patches to the inputs first"},
      {"delete", many("KIND/[NAMESPACE/]NAME"), "delete an object and its dependents first"},
      {"skip", many("OBJECT"), "accept that this is not checked, as the result names it; globs; may repeat"},
      {"unavailable", many("CAPACITY/ZONE[/TYPE]"), "EC2 has no capacity there; globs; may repeat"},
      {"autoscaler", many("NAME"), "karpenter, cluster-autoscaler, both with a comma, or none; by default whichever the inputs configure"},
      {"rounds", one("N"), "stop at the autoscaler's Nth decision, and report it as planned"},
      {"now", one("TIME"), "by default the newest time in the inputs"}});
  const po::options_description karpenter = flag_group("Karpenter's settings, by default from its Deployment", {
      {"preference-policy", one("Respect|Ignore"), "whether preferences may cost a node"},
      {"min-values-policy", one("Strict|BestEffort"), "whether minValues may be relaxed"},
      {"feature-gates", one("NAME=BOOL,..."), "ReservedCapacity, SpotToSpotConsolidation, NodeOverlay and NodeRepair are read"},
      {"vm-memory-overhead-percent", one("FRACTION"), "memory lost to the VM; 0.075 by default"},
      {"reserved-enis", one("N"), "network interfaces that pods do not use"},
      {"batch-idle-duration", one("DURATION"), "in a replay, how long it waits for another pod; 1s by default"},
      {"batch-max-duration", one("DURATION"), "in a replay, the longest that it collects pods; 10s by default"}});
  return cluster.add(karpenter).add(cluster_autoscaler_flags());
}

po::options_description common_flags() {
  po::options_description general = flag_group("Searches, chance and threads", {
      {"packer", many("NAME"), "one that `provsim pack --list` names, such as best, or exec:COMMAND"},
      {"effort", one("N"), "bound each search by work, about a millisecond each; the result repeats"},
      {"time-limit", one("SECONDS"), "bound each search by the clock"},
      {"seed", one("N"), "break ties at random where the controllers do; by default by name"},
      {"threads", one("N"), "by default all cores; without a time limit the result does not depend on it"},
      {"timing", {}, "report how long reading, solving and analysis took"}});
  return general.add(cluster_flags());
}
// clang-format on

std::vector<std::string> fails_on(const po::variables_map& flags, std::string_view known) {
  std::vector<std::string> words = listed_in(flags, "fail-on");
  const auto names = split(known, " ");
  for (const std::string& word : words) {
    if (!contains(names, word)) refuse("--fail-on is \"{}\"; write {}", word, fmt::join(names, " or "));
  }
  return words;
}

ExitStatus gate_status(const Call& call, bool has_failed, const std::vector<sim::Omission>& not_checked) {
  if (call.flags.count("fail-on") == 0) return ran;
  if (!has_failed && !not_checked.empty())
    print_warnings(call,
                   {"--fail-on fails because of what was not checked; --skip accepts that an object is left out"});
  return has_failed || !not_checked.empty() ? check_failed : ran;
}

po::options_description flags_of(const Command& command) {
  std::string heading =
      fmt::format("Usage: provsim {} {}\n\n{}.\n\nExamples:\n", command.name, command.usage, command.summary);
  for (const std::string_view example : split(command.examples, "\n"))
    heading += fmt::format("  provsim {}\n", example);
  std::string formats(command.formats);
  std::ranges::replace(formats, ' ', '|');
  std::vector<Flag> flags = command.flags;
  flags.push_back({"output,o", one(formats.c_str()), "results go to standard output, warnings to standard error"});
  flags.push_back({"help,h", {}, "show this"});
  po::options_description shown = flag_group(heading + "\nFlags", flags);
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

void adopt_args(Call& call, const sim::Inputs& inputs) { adopt_args(call, inputs, *call.command); }

void adopt_args(Call& call, const sim::Inputs& inputs, const Command& command) {
  const std::vector<sim::Invocation> scenarios = inputs.invocations();
  if (scenarios.size() != 1 || scenarios.front().args.empty()) return;
  const sim::Invocation& invocation = scenarios.front();
  if (invocation.command != command.name)
    return call.warnings.push_back(
        fmt::format("{}: spec.args is for {}, and is left out", invocation.file, invocation.command));
  po::variables_map given;
  try {
    given = parse_flags(command, invocation.args);
  } catch (const po::error& error) {
    refuse("{}: spec.args: {}; see `provsim {} --help`", invocation.file, error.what(), invocation.command);
  }
  if (given.count("input") != 0 || given.count("help") != 0) {
    refuse("{}: spec.args: \"{}\" is not a setting; list files under spec.inputs", invocation.file,
           given.count("input") != 0 ? values_of(given, "input").front() : "--help");
  }
  // These add up, and those of the command line come last. Any other flag there replaces the Scenario's.
  constexpr std::array edits{"scale", "patch", "delete", "unavailable", "discount", "skip"};
  for (auto& [name, value] : given) {
    const auto [entry, added] = call.flags.try_emplace(name, value);
    if (added || !contains(edits, name)) continue;
    append(value.as<std::vector<std::string>>(), values_of(call.flags, name));
    entry->second = value;
  }
}

}  // namespace driver
