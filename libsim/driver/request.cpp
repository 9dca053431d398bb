#include <limits>

#include "sim/base/quantity.hpp"
#include "sim/base/text.hpp"
#include "sim/io/arguments.hpp"

#include "command.hpp"

namespace driver {
namespace {

using sim::InputError;

constexpr unsigned help_width = 110;

auto* one(const char* name) { return po::value<std::string>()->value_name(name); }
auto* many(const char* name) { return po::value<std::vector<std::string>>()->value_name(name); }

unsigned read_threads(const po::variables_map& flags) {
  return static_cast<unsigned>(number_of(flags, "threads", 1, 1024).value_or(0));
}

std::optional<std::int64_t> read_seed(const po::variables_map& flags) {
  return number_of(flags, "seed", 0, std::numeric_limits<std::int64_t>::max());
}

sim::Advise read_advise(const po::variables_map& flags) {
  const std::string flag = flags.count("fixes") != 0 ? "fixes" : "advice";
  const std::string word = value_of(flags, flag).value_or("auto");
  if (word == "always") return sim::Advise::Always;
  if (word == "never") return sim::Advise::Never;
  if (word != "auto") throw sim::InputError(fmt::format("--{} is \"{}\"; write auto, always or never", flag, word));
  return sim::Advise::Auto;
}

sim::Options read_options(const po::variables_map& flags) {
  sim::Options options;
  for (const std::string& name : listed_in(flags, "autoscaler")) {
    const sim::Autoscaler named = parse_autoscaler(name);
    const bool is_second = options.autoscaler != sim::Autoscaler::Detect && options.autoscaler != named;
    if (is_second && (named == sim::Autoscaler::None || options.autoscaler == sim::Autoscaler::None))
      throw InputError("--autoscaler names none and another; to see both, use `provsim compare`");
    options.autoscaler = is_second ? sim::Autoscaler::Both : named;
  }
  options.scales = sim::detail::map_to_vector(values_of(flags, "scale"), sim::parse_scale);
  options.unavailable = sim::detail::map_to_vector(values_of(flags, "unavailable"), sim::parse_offering_pattern);
  options.rounds = number_of(flags, "rounds", 1, 1'000'000);
  options.seed = read_seed(flags);
  options.advise = read_advise(flags);
  options.max_evictions = number_of(flags, "max-evictions", 0, 1'000'000'000);
  options.budget = read_budget(flags);
  const std::vector<std::string> packers = values_of(flags, "packer");
  if (packers.size() > 1) throw InputError("--packer is given twice; to compare packers, use `provsim compare`");
  if (!packers.empty()) options.packer = sim::find_packer(packers.front());
  return options;
}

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

sim::Catalog choose_catalog(const po::variables_map& flags, const sim::Snapshot& snapshot, bool has_clock) {
  const auto region = value_of(flags, "region");
  if (const auto folder = value_of(flags, "catalog")) {
    sim::Catalog catalog = sim::read_catalog(*folder, has_clock ? std::optional(snapshot.now) : std::nullopt);
    if (region && region != catalog.region)
      throw InputError(fmt::format("--region is {}, but {} is a catalog of {}; drop one of the two", *region, *folder,
                                   catalog.region));
    return catalog;
  }
  std::optional<std::string> found = sim::region_of(snapshot);
  // A cluster that buys nothing can be anywhere.
  if (found && snapshot.pools.empty() && snapshot.node_groups.empty() &&
      !sim::detail::contains(sim::embedded_regions(), *found))
    found.reset();
  return sim::embedded_catalog(region.value_or(found.value_or("us-east-1")));
}

sim::ReadOptions read_edits(const po::variables_map& flags) {
  sim::ReadOptions options{.deletions = values_of(flags, "delete"), .threads = read_threads(flags)};
  for (const std::string& patch : values_of(flags, "patch")) options.patches.emplace_back(patch);
  if (const auto now = value_of(flags, "now")) {
    options.now = sim::detail::parse_time(*now);
    if (!options.now) throw InputError(fmt::format("--now is \"{}\"; write it like 2026-06-01T12:00:00Z", *now));
  }
  if (const auto duration = value_of(flags, "duration")) options.duration = sim::parse_replay_duration(*duration);
  return options;
}

void apply_settings(const Call& call, sim::Snapshot& snapshot) {
  const po::variables_map& flags = call.flags;
  for (const std::string_view name : sim::detail::karpenter_flags) {
    if (const auto value = value_of(flags, std::string(name)))
      sim::set_karpenter_flag(snapshot.karpenter, name, *value);
  }
  const po::options_description settings = cluster_autoscaler_flags();
  for (const auto& flag : settings.options()) {
    if (const auto value = value_of(flags, flag->long_name()))
      sim::set_cluster_autoscaler_flag(snapshot.cluster_autoscaler, flag->long_name(), *value);
  }
  sim::detail::append(snapshot.warnings, call.warnings);
}

}  // namespace

std::optional<std::int64_t> number_of(const po::variables_map& flags, const std::string& name, std::int64_t least,
                                      std::int64_t most) {
  const auto text = value_of(flags, name);
  const auto number = text ? sim::detail::parse_integer(*text) : std::nullopt;
  if (text && (!number || *number < least || *number > most)) {
    throw InputError(fmt::format("--{} is \"{}\"; write a whole number from {} to {}", name, *text, least, most));
  }
  return number;
}

po::options_description cluster_flags() {
  po::options_description cluster("The cluster", help_width);
  // clang-format off
  cluster.add_options()
      ("catalog", one("DIR"), "a folder of AWS CLI output, in place of the embedded catalog")
      ("region", one("NAME"), "by default the catalog's or the nodes', else us-east-1")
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
      ("feature-gates", one("NAME=BOOL,..."), "ReservedCapacity and SpotToSpotConsolidation are read")
      ("vm-memory-overhead-percent", one("FRACTION"), "memory lost to the VM; 0.075 by default")
      ("reserved-enis", one("N"), "network interfaces that pods do not use");
  // clang-format on
  return cluster.add(karpenter).add(cluster_autoscaler_flags());
}

po::options_description common_flags() {
  po::options_description general("Flags of every command", help_width);
  // clang-format off
  general.add_options()
      ("output,o", one("text|json"), "results go to standard output, warnings to standard error")
      ("packer", many("NAME"), "one that `provsim pack --list` names, such as best, or exec:COMMAND")
      ("effort", one("N"), "bound each search by work, about a millisecond each; the result repeats")
      ("time-limit", one("SECONDS"), "bound each search by the clock")
      ("seed", one("N"), "throw dice where the controllers do; by default ties end on names")
      ("threads", one("N"), "by default all cores; without a time limit the result does not depend on it")
      ("timing", "report how long reading, solving and analysis took")
      ("help,h", "show this");
  // clang-format on
  return general.add(cluster_flags());
}

void add_fixes_flag(po::options_description& flags) {
  flags.add_options()("fixes", one("auto|always|never"),
                      "which candidate fixes to run; auto runs fewer the larger the cluster is");
}

void add_fail_on_flag(po::options_description& flags) {
  flags.add_options()("fail-on", one("pending"), "exit with 1 if any pod stays Pending");
}

void add_duration_flag(po::options_description& flags) {
  flags.add_options()("duration", one("DURATION"),
                      "how long to replay, as in 90m or 2d, in place of the Scenario's own");
}

bool fails_on_pending(const po::variables_map& flags) {
  const auto word = value_of(flags, "fail-on");
  if (word && word != "pending") throw InputError(fmt::format("--fail-on is \"{}\"; write pending", *word));
  return word.has_value();
}

/// As in Go, a flag that is a switch takes its value only after an equals sign, so the next word stays an input.
std::pair<std::string, std::string> parse_switch(const std::string& word) {
  const po::options_description settings = cluster_autoscaler_flags();
  const po::option_description* flag = word.starts_with("--") ? settings.find_nothrow(word.substr(2), false) : nullptr;
  if (flag == nullptr || flag->semantic()->min_tokens() > 0) return {};
  return {flag->long_name(), "true"};
}

Printer::Printer(const Call& call)
    : stopwatch_(call.stopwatch),
      json_(value_of(call.flags, "output") == "json"),
      timed_(call.flags.count("timing") != 0) {
  if (const auto format = value_of(call.flags, "output"); format && format != "text" && !json_)
    throw InputError(fmt::format("-o is \"{}\"; this release writes text and json", *format));
}

sim::packing::Budget read_budget(const po::variables_map& flags) {
  constexpr std::int64_t microseconds_a_day = 86'400'000'000;
  sim::packing::Budget budget{.effort = number_of(flags, "effort", 0, 1'000'000'000),
                              .threads = read_threads(flags),
                              .seed = static_cast<std::uint64_t>(read_seed(flags).value_or(0))};
  if (const auto text = value_of(flags, "time-limit")) {
    const std::string_view digits = std::string_view(*text).substr(0, text->size() - (text->ends_with('s') ? 1 : 0));
    // As a quantity, `2m` would be two thousandths.
    const auto microseconds = digits.find_first_not_of("0123456789.e-") == std::string_view::npos
                                  ? sim::detail::parse_quantity(digits, 6)
                                  : std::nullopt;
    if (!microseconds || *microseconds == 0 || *microseconds > microseconds_a_day)
      throw InputError(fmt::format("--time-limit is \"{}\"; write seconds, such as 0.5 or 10, up to a day's", *text));
    budget.seconds = static_cast<double>(*microseconds) / 1e6;
  }
  return budget;
}

std::vector<std::filesystem::path> required_inputs(const po::variables_map& flags) {
  const std::vector<std::string> inputs = values_of(flags, "input");
  if (inputs.empty()) throw po::error("there is no input; name a file, a folder, or - for standard input");
  return {inputs.begin(), inputs.end()};
}

sim::Autoscaler parse_autoscaler(const std::string& name) {
  if (name == "karpenter") return sim::Autoscaler::Karpenter;
  if (name == "cluster-autoscaler") return sim::Autoscaler::ClusterAutoscaler;
  if (name != "none")
    throw InputError(fmt::format("--autoscaler is \"{}\"; write karpenter, cluster-autoscaler or none", name));
  return sim::Autoscaler::None;
}

std::vector<std::string> listed_in(const po::variables_map& flags, const std::string& name) {
  std::vector<std::string> words;
  for (const std::string& value : values_of(flags, name)) {
    for (const std::string_view word :
         value.starts_with("exec:") ? std::vector<std::string_view>{value} : sim::detail::split(value, ","))
      words.emplace_back(sim::detail::trim(word));
  }
  return words;
}

sim::Inputs open_inputs(const Call& call) {
  const Printer checked(call);
  read_options(call.flags);
  const std::vector<std::string> paths = values_of(call.flags, "input");
  return sim::Inputs({paths.begin(), paths.end()}, read_edits(call.flags).threads);
}

void guard_inputs(const po::variables_map& flags, const std::string& flag, const sim::Inputs& inputs) {
  const auto file = value_of(flags, flag);
  if (!file) return;
  if (file == "-" || file->empty())
    throw InputError(fmt::format("--{} needs a file, as the result goes to standard output", flag));
  std::error_code unknown;
  const auto is_same = [&](const std::string& patch) { return std::filesystem::equivalent(patch, *file, unknown); };
  if (inputs.has_file(*file) || std::ranges::any_of(values_of(flags, "patch"), is_same))
    throw InputError(fmt::format("--{} would overwrite the input {}; name another file", flag, *file));
}

sim::Snapshot read_cluster(const Call& call, sim::Inputs inputs) {
  sim::Snapshot snapshot = std::move(inputs).snapshot(read_edits(call.flags));
  apply_settings(call, snapshot);
  return snapshot;
}

Request read_request(const Call& call, sim::Inputs inputs) {
  Request request{Printer(call), read_options(call.flags), read_cluster(call, std::move(inputs))};
  request.catalog = choose_catalog(call.flags, request.snapshot, request.snapshot.now != sim::Time{});
  request.printer.finish_reading();
  return request;
}

Request read_request(Call& call) {
  sim::Inputs inputs = open_inputs(call);
  adopt_args(call, inputs);
  return read_request(call, std::move(inputs));
}

ReplayRequest read_replay_request(const Call& call, sim::Inputs inputs) {
  const std::vector<sim::Invocation> wishes = inputs.invocations();
  if (wishes.size() == 1 && wishes[0].command != "replay")
    throw InputError(fmt::format("{0}: spec.command is {1}; run `provsim {1} {0}`", wishes[0].file, wishes[0].command));
  ReplayRequest request{read_options(call.flags), std::move(inputs).scenario(read_edits(call.flags))};
  sim::Snapshot& snapshot = request.scenario.snapshot;
  apply_settings(call, snapshot);
  request.catalog =
      choose_catalog(call.flags, snapshot, snapshot.now != sim::default_start || call.flags.count("now") != 0);
  return request;
}

}  // namespace driver
