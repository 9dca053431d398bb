// The flags that several commands take.

#include "sim/io/regression.hpp"

#include "command.hpp"

namespace driver {
namespace {

constexpr unsigned help_width = 110;

}  // namespace

po::options_description cluster_autoscaler_flags() {
  po::options_description flags("Cluster Autoscaler's settings, by default from its Deployment", help_width);
  const auto boolean = [] { return one("BOOL")->implicit_value("true"); };
  // clang-format off
  flags.add_options()
      ("expander", one("NAME,..."), "least-waste, most-pods, least-nodes, priority or random; each narrows the choice in turn")
      ("balance-similar-node-groups", boolean(), "share a scale-up among groups that are alike")
      ("max-nodes-total", one("N"), "the most nodes in the cluster")
      ("scale-down-utilization-threshold", one("FRACTION"), "a node that is less requested may go; 0.5 by default")
      ("scale-down-unneeded-time", one("DURATION"), "how long a node is unneeded before it goes; 10m by default")
      ("ignore-daemonsets-utilization", boolean(), "leave DaemonSets out of a node's utilization")
      ("skip-nodes-with-local-storage", boolean(), "keep nodes with pods that use a hostPath or emptyDir; true by default")
      ("skip-nodes-with-system-pods", boolean(), "keep nodes with kube-system pods that have no budget; true by default");
  // clang-format on
  return flags;
}

po::options_description cluster_flags() {
  po::options_description cluster("The cluster", help_width);
  // clang-format off
  cluster.add_options()
      ("live", "read the current context through kubectl, ahead of any files")
      ("context", one("NAME"), "the same with this context")
      ("kubeconfig", one("FILE"), "the same with this file")
      ("catalog", one("DIR"), "a folder of AWS CLI output, in place of the embedded catalog")
      ("region", one("NAME"), "by default the catalog's or the nodes', else us-east-1")
      ("discount", many("CAPACITY[/TYPE]=PERCENT"), "take your discount off those prices; globs; may repeat")
      ("scale", many("[KIND/]NAMESPACE/NAME=N"), "set replicas, or multiply them with =3x; globs; may repeat")
      ("patch", many("FILE"), "apply merge patches to the inputs first")
      ("delete", many("KIND/[NAMESPACE/]NAME"), "delete an object and its dependents first")
      ("unavailable", many("CAPACITY/ZONE[/TYPE]"), "EC2 has no capacity there; globs; may repeat")
      ("autoscaler", many("NAME"), "karpenter, cluster-autoscaler, both with a comma, or none; by default whichever the inputs configure")
      ("rounds", one("N"), "stop at the autoscaler's Nth decision, and report it as planned")
      ("now", one("TIME"), "by default the newest time in the inputs");
  po::options_description karpenter("Karpenter's settings, by default from its Deployment", help_width);
  karpenter.add_options()
      ("preference-policy", one("Respect|Ignore"), "whether preferences may cost a node")
      ("min-values-policy", one("Strict|BestEffort"), "whether minValues may be relaxed")
      ("feature-gates", one("NAME=BOOL,..."), "ReservedCapacity, SpotToSpotConsolidation and NodeOverlay are read")
      ("vm-memory-overhead-percent", one("FRACTION"), "memory lost to the VM; 0.075 by default")
      ("reserved-enis", one("N"), "network interfaces that pods do not use");
  // clang-format on
  return cluster.add(karpenter).add(cluster_autoscaler_flags());
}

po::options_description common_flags() {
  po::options_description general("Searches, chance and threads", help_width);
  // clang-format off
  general.add_options()
      ("packer", many("NAME"), "one that `provsim pack --list` names, such as best, or exec:COMMAND")
      ("effort", one("N"), "bound each search by work, about a millisecond each; the result repeats")
      ("time-limit", one("SECONDS"), "bound each search by the clock")
      ("seed", one("N"), "break ties at random where the controllers do; by default by name")
      ("threads", one("N"), "by default all cores; without a time limit the result does not depend on it")
      ("timing", "report how long reading, solving and analysis took");
  // clang-format on
  return general.add(cluster_flags());
}

void add_fixes_flag(po::options_description& flags) {
  flags.add_options()("fixes", one("auto|always|never"),
                      "which candidate fixes to run; auto runs fewer the larger the cluster is");
}

void add_fail_on_flag(po::options_description& flags) {
  flags.add_options()("fail-on", many("pending"), "exit with 1 if any pod stays Pending");
}

void add_duration_flag(po::options_description& flags) {
  flags.add_options()("duration", one("DURATION"),
                      "how long to replay, as in 90m or 2d, in place of the Scenario's own");
}

void add_rebuild_flag(po::options_description& flags) {
  flags.add_options()("rebuild", "place every pod as if all autoscaled nodes were gone");
}

void add_gate_flags(po::options_description& flags) {
  // clang-format off
  flags.add_options()
      ("fail-on", many("change|worse"), "exit with 1 at any difference, or if cost, Pending pods, evictions or waits rise")
      ("max-increase", many("FIGURE=AMOUNT"), "exit with 1 past this rise, as in cost=5% or pending=0; may repeat");
  // clang-format on
}

std::vector<std::string> fails_on(const po::variables_map& flags, std::string_view known) {
  std::vector<std::string> words = listed_in(flags, "fail-on");
  const auto names = sim::detail::split(known, " ");
  for (const std::string& word : words) {
    if (!sim::detail::contains(names, word))
      throw sim::InputError(fmt::format("--fail-on is \"{}\"; write {}", word, fmt::join(names, " or ")));
  }
  return words;
}

bool fails_on_pending(const po::variables_map& flags) { return !fails_on(flags, "pending").empty(); }

sim::Gate read_gate(const po::variables_map& flags, sim::Gate::On by_default) {
  using On = sim::Gate::On;
  const std::vector<std::string> words = fails_on(flags, "change worse");
  sim::Gate gate{by_default, sim::detail::map_to_vector(values_of(flags, "max-increase"), sim::parse_tolerance)};
  if (!gate.tolerances.empty()) gate.on = On::Excess;
  if (!words.empty()) gate.on = sim::detail::contains(words, "change") ? On::Change : On::Worse;
  return gate;
}

/// As in Go, a flag that is a switch takes its value only after an equals sign, so the next word stays an input.
std::pair<std::string, std::string> parse_switch(const std::string& word) {
  if (!word.starts_with("--") || word == "--") return {};
  const po::options_description settings = cluster_autoscaler_flags();
  const po::option_description* flag = settings.find_nothrow(word.substr(2), false);
  if (flag == nullptr || flag->semantic()->min_tokens() > 0) return {};
  return {flag->long_name(), "true"};
}

}  // namespace driver
