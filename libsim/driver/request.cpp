#include <limits>

#include "sim/analysis/what_if.hpp"
#include "sim/base/quantity.hpp"
#include "sim/io/arguments.hpp"

#include "command.hpp"
#include "io/files.hpp"

namespace driver {
namespace {

using sim::InputError;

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
  if (word != "auto") refuse("--{} is \"{}\"; write auto, always or never", flag, word);
  return sim::Advise::Auto;
}

sim::Catalog listed_catalog(const po::variables_map& flags, const sim::Snapshot& snapshot, bool has_clock) {
  const auto region = value_of(flags, "region");
  if (const auto folder = value_of(flags, "catalog")) {
    sim::Catalog catalog = sim::read_catalog(*folder, has_clock ? std::optional(snapshot.now) : std::nullopt);
    if (region && region != catalog.region)
      refuse("--region is {}, but {} is a catalog of {}; drop one of the two", *region, *folder, catalog.region);
    return catalog;
  }
  std::optional<std::string> found = sim::region_of(snapshot);
  // A cluster that buys nothing can be anywhere.
  if (found && snapshot.pools.empty() && snapshot.node_groups.empty() && !contains(sim::embedded_regions(), *found))
    found.reset();
  return sim::embedded_catalog(region.value_or(found.value_or("us-east-1")));
}

}  // namespace

sim::Options read_options(const Call& call) {
  const po::variables_map& flags = call.flags;
  sim::Options options{.plugins = call.extensions->plugins, .keeps_scene = value_of(flags, "output") == "html"};
  for (const std::string& name : listed_in(flags, "autoscaler")) {
    const sim::Autoscaler named = parse_autoscaler(name);
    const bool is_second = options.autoscaler != sim::Autoscaler::Detect && options.autoscaler != named;
    if (is_second && (named == sim::Autoscaler::None || options.autoscaler == sim::Autoscaler::None))
      throw InputError("--autoscaler names none and another; to see both, use `provsim compare`");
    options.autoscaler = is_second ? sim::Autoscaler::Both : named;
  }
  options.scales = map_to_vector(values_of(flags, "scale"), sim::parse_scale);
  options.unavailable = map_to_vector(values_of(flags, "unavailable"), sim::parse_offering_pattern);
  options.skips = values_of(flags, "skip");
  options.rounds = number_of(flags, "rounds", 1, 1'000'000);
  options.seed = read_seed(flags);
  options.advise = read_advise(flags);
  options.max_evictions = number_of(flags, "max-evictions", 0, 1'000'000'000);
  options.budget = read_budget(flags);
  const std::vector<std::string> packers = values_of(flags, "packer");
  if (packers.size() > 1) throw InputError("--packer is given twice; to compare packers, use `provsim compare`");
  if (!packers.empty()) options.packer = sim::find_packer(packers.front(), call.extensions->packers);
  return options;
}

sim::ReadOptions read_edits(const po::variables_map& flags) {
  sim::ReadOptions options{.deletions = values_of(flags, "delete"), .threads = read_threads(flags)};
  for (const std::string& patch : values_of(flags, "patch")) options.patches.emplace_back(patch);
  if (const auto now = value_of(flags, "now")) {
    options.now = parse_time(*now);
    if (!options.now) refuse("--now is \"{}\"; write it like 2026-06-01T12:00:00Z", *now);
  }
  if (const auto duration = value_of(flags, "duration")) options.duration = sim::parse_replay_duration(*duration);
  return options;
}

void apply_settings(const Call& call, sim::Snapshot& snapshot) {
  const po::variables_map& flags = call.flags;
  for (const std::string_view name : karpenter_flags) {
    if (const auto value = value_of(flags, std::string(name)))
      sim::set_karpenter_flag(snapshot.karpenter, name, *value);
  }
  const po::options_description settings = cluster_autoscaler_flags();
  for (const auto& flag : settings.options()) {
    if (const auto value = value_of(flags, flag->long_name()))
      sim::set_cluster_autoscaler_flag(snapshot.cluster_autoscaler, flag->long_name(), *value);
  }
  append(snapshot.warnings, call.warnings);
}

std::optional<std::int64_t> number_of(const po::variables_map& flags, const std::string& name, std::int64_t least,
                                      std::int64_t most) {
  const auto text = value_of(flags, name);
  const auto number = text ? parse_integer(*text) : std::nullopt;
  if (text && (!number || *number < least || *number > most))
    refuse("--{} is \"{}\"; write a whole number from {} to {}", name, *text, least, most);
  return number;
}

sim::Catalog choose_catalog(const po::variables_map& flags, const sim::Snapshot& snapshot, bool has_clock) {
  const auto discounts = map_to_vector(values_of(flags, "discount"), sim::parse_discount);
  return sim::discounted(listed_catalog(flags, snapshot, has_clock), discounts);
}

sim::RenderOptions read_render_options(const po::variables_map& flags) {
  sim::RenderOptions options;
  for (const std::string& each : values_of(flags, "var")) options.add_variable(each);
  for (const std::string& each : values_of(flags, "chart")) options.add_chart(each);
  return options;
}

bool reads_live_cluster(const po::variables_map& flags) {
  return flags.count("live") != 0 || flags.count("context") != 0 || flags.count("kubeconfig") != 0;
}

sim::packing::Budget read_budget(const po::variables_map& flags) {
  constexpr std::int64_t microseconds_a_day = 86'400'000'000;
  sim::packing::Budget budget{.effort = number_of(flags, "effort", 0, 1'000'000'000),
                              .threads = read_threads(flags),
                              .seed = static_cast<std::uint64_t>(read_seed(flags).value_or(0)),
                              .stop = &interrupted()};
  if (const auto text = value_of(flags, "time-limit")) {
    const std::string_view digits = std::string_view(*text).substr(0, text->size() - (text->ends_with('s') ? 1 : 0));
    // As a quantity, `2m` would be two thousandths.
    const auto microseconds =
        digits.find_first_not_of("0123456789.e-") == std::string_view::npos ? parse_quantity(digits, 6) : std::nullopt;
    if (!microseconds || *microseconds == 0 || *microseconds > microseconds_a_day)
      refuse("--time-limit is \"{}\"; write seconds, such as 0.5 or 10, up to a day's", *text);
    budget.seconds = static_cast<double>(*microseconds) / 1e6;
  }
  return budget;
}

std::vector<std::filesystem::path> required_inputs(const po::variables_map& flags) {
  const std::vector<std::string> inputs = values_of(flags, "input");
  if (inputs.empty() && !reads_live_cluster(flags))
    throw po::error("there is no input; name a file, a folder, or - for standard input");
  return {inputs.begin(), inputs.end()};
}

sim::Autoscaler parse_autoscaler(const std::string& name) {
  if (name == "karpenter") return sim::Autoscaler::Karpenter;
  if (name == "cluster-autoscaler") return sim::Autoscaler::ClusterAutoscaler;
  if (name != "none") refuse("--autoscaler is \"{}\"; write karpenter, cluster-autoscaler or none", name);
  return sim::Autoscaler::None;
}

std::vector<std::string> listed_in(const po::variables_map& flags, const std::string& name) {
  std::vector<std::string> words;
  for (const std::string& value : values_of(flags, name)) {
    for (const std::string_view word :
         value.starts_with("exec:") ? std::vector<std::string_view>{value} : split(value, ","))
      words.emplace_back(trim(word));
  }
  return words;
}

sim::Inputs open_inputs(const Call& call) {
  const Printer checked(call);
  read_options(call);
  const unsigned threads = read_edits(call.flags).threads;
  if (call.inputs != nullptr) return *call.inputs;
  const sim::KubectlOptions kubectl{value_of(call.flags, "context").value_or(""),
                                    value_of(call.flags, "kubeconfig").value_or("")};
  const sim::RenderOptions render = read_render_options(call.flags);
  sim::Inputs inputs = reads_live_cluster(call.flags) ? sim::Inputs::of_cluster(kubectl, threads, render)
                                                      : sim::Inputs({}, threads, render);
  const std::vector<std::string> paths = values_of(call.flags, "input");
  std::optional<ActivityLine> reading;
  if (!contains(paths, "-")) reading.emplace(*call.err, call.stopwatch);  // the user may be typing
  inputs.add_all({paths.begin(), paths.end()});
  return inputs;
}

void guard_inputs(const po::variables_map& flags, const std::string& flag, const sim::Inputs& inputs) {
  const auto file = value_of(flags, flag);
  if (!file) return;
  if (file == "-" || file->empty()) refuse("--{} needs a file, as the result goes to standard output", flag);
  std::error_code unknown;
  const auto is_same = [&](const std::string& patch) { return std::filesystem::equivalent(patch, *file, unknown); };
  if (inputs.has_file(*file) || std::ranges::any_of(values_of(flags, "patch"), is_same))
    refuse("--{} would overwrite the input {}; name another file", flag, *file);
}

void check_report_files(const Call& call, const sim::Inputs& inputs) {
  for (const std::string_view format : split(call.command->formats, " ")) {
    const std::optional<std::string> file = value_of(call.flags, std::string(format));
    if (!file) continue;
    guard_inputs(call.flags, std::string(format), inputs);
    if (std::filesystem::exists(*file) && contains(std::array{".yaml", ".yml"}, extension_of(*file)))
      refuse("--{} would overwrite the manifest {}; name another file", format, *file);
    if (!is_directory(std::filesystem::absolute(*file).parent_path()))
      refuse("--{} is {}, whose folder does not exist", format, *file);
  }
}

sim::Snapshot read_cluster(const Call& call, sim::Inputs inputs) {
  sim::Snapshot snapshot = std::move(inputs).snapshot(read_edits(call.flags));
  apply_settings(call, snapshot);
  return snapshot;
}

Request read_request(const Call& call, sim::Inputs inputs) {
  Request request{Printer(call), read_options(call)};
  request.options.activity = request.printer.show_activity();
  request.snapshot = read_cluster(call, std::move(inputs));
  request.catalog = choose_catalog(call.flags, request.snapshot, request.snapshot.now != sim::Time{});
  if (call.flags.count("rebuild") != 0)
    request.snapshot = sim::without_autoscaled_nodes(std::move(request.snapshot), request.catalog, request.options);
  request.printer.finish_reading();
  return request;
}

Request read_request(Call& call) {
  if (call.command != &catalog_command) required_inputs(call.flags);
  sim::Inputs inputs = open_inputs(call);
  adopt_args(call, inputs);
  return read_request(call, std::move(inputs));
}

ReplayRequest read_replay_request(const Call& call, sim::Inputs inputs) {
  const std::vector<sim::Invocation> scenarios = inputs.invocations();
  if (scenarios.size() == 1 && scenarios[0].command != "replay")
    refuse("{0}: spec.command is {1}; run `provsim {1} {0}`", scenarios[0].file, scenarios[0].command);
  ReplayRequest request{read_options(call), std::move(inputs).scenario(read_edits(call.flags))};
  sim::Snapshot& snapshot = request.scenario.snapshot;
  apply_settings(call, snapshot);
  request.catalog =
      choose_catalog(call.flags, snapshot, snapshot.now != sim::default_start || call.flags.count("now") != 0);
  return request;
}

}  // namespace driver
