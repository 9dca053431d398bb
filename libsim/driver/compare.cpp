#include "sim/analysis/compare.hpp"

#include "command.hpp"

namespace driver {
namespace {

sim::Inputs overlaid(sim::Inputs inputs, const std::string& file) {
  inputs.add(file);
  return inputs;
}

/// The call without the flags that name the variants.
Call shared_part(Call call) {
  call.flags.erase("autoscaler");
  call.flags.erase("packer");
  return call;
}

/// The variants of one Scenario. Alone and with no flag to name any, those are the usual autoscalers.
std::vector<sim::ReplayVariant> replay_variants(const Call& call, const sim::Inputs& inputs, bool alone) {
  Call shared = shared_part(call);
  shared.command = &replay_command;
  adopt_args(shared, inputs);
  for (const char* flag : {"seeds", "timeline", "fail-on"}) {
    if (shared.flags.count(flag) != 0) shared.warnings.push_back(fmt::format("--{} means nothing to compare", flag));
  }
  const ReplayRequest request = read_replay_request(shared, inputs);
  const std::vector<std::string> overlays = values_of(call.flags, "with");

  std::vector<sim::ReplayVariant> variants;
  const auto add = [&](const std::string& name, sim::Autoscaler autoscaler) {
    variants.push_back({name, request.scenario, request.options, request.catalog});
    variants.back().options.autoscaler = autoscaler;
  };
  for (const std::string& name : listed_in(call.flags, "autoscaler")) add(name, parse_autoscaler(name));
  if (variants.empty() && overlays.empty() && alone) {
    for (const sim::Variant& each : sim::usual_variants(request.scenario.snapshot, request.catalog, request.options)) {
      if (!each.options.packer) add(each.name, each.options.autoscaler);
    }
  }
  if (variants.empty()) add(alone ? "as it is" : "", request.options.autoscaler);
  for (const std::string& file : overlays) {
    ReplayRequest changed = read_replay_request(shared, overlaid(inputs, file));
    variants.push_back(
        {"with " + file, std::move(changed.scenario), variants.front().options, std::move(changed.catalog)});
  }
  return variants;
}

ExitStatus compare_scenarios(const Call& call, const sim::Inputs& inputs) {
  if (call.flags.count("packer") != 0)
    throw sim::InputError("a replay has no packer; drop --packer, or compare the Scenario's inputs without it");
  Printer printer(call);
  const std::vector<sim::Invocation> scenarios = inputs.invocations();
  std::vector<sim::ReplayVariant> variants;
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    const bool namesake = std::ranges::count(scenarios, scenarios[i].name, &sim::Invocation::name) > 1;
    for (sim::ReplayVariant& variant : replay_variants(call, inputs.only(i), scenarios.size() == 1)) {
      if (scenarios.size() > 1)
        variant.name.insert(0, (namesake ? scenarios[i].file : scenarios[i].name) + (variant.name.empty() ? "" : ", "));
      variants.push_back(std::move(variant));
    }
  }
  printer.finish_reading();
  const sim::ReplayComparison result = sim::compare_replays(std::move(variants), read_budget(call.flags).threads);
  printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  return ran;
}

ExitStatus run_compare(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  Call shared = shared_part(call);
  sim::Inputs inputs = open_inputs(shared);
  const std::vector<sim::Invocation> scenarios = inputs.invocations();
  if (scenarios.size() > 1 || (!scenarios.empty() && scenarios[0].command == "replay"))
    return compare_scenarios(call, inputs);
  if (flags.count("duration") != 0) throw sim::InputError("--duration needs a Scenario to replay; add one, or drop it");
  adopt_args(shared, inputs);
  const std::vector<std::string> overlays = values_of(flags, "with");
  std::vector<sim::Variant> changed = map_to_vector(overlays, [&](const std::string& file) {
    return sim::Variant{"with " + file, read_cluster(shared, overlaid(inputs, file))};
  });
  const Request request = read_request(shared, std::move(inputs));

  std::vector<sim::Variant> variants;
  const auto add = [&](const std::string& name) -> sim::Options& {
    return variants.emplace_back(sim::Variant{name, request.snapshot, request.options}).options;
  };
  for (const std::string& name : listed_in(flags, "autoscaler")) add(name).autoscaler = parse_autoscaler(name);
  const std::vector<std::string> packers = listed_in(flags, "packer");
  if (variants.empty() && overlays.empty() && packers.empty())
    variants = sim::usual_variants(request.snapshot, request.catalog, request.options);
  if (variants.empty()) add("as it is");
  const sim::Variant first = variants.front();
  for (const std::string& name : packers)
    add("packer " + name).packer = sim::find_packer(name, call.extensions->packers);
  for (sim::Variant& each : changed) variants.emplace_back(std::move(each)).options = first.options;

  if (!packers.empty()) catch_interrupt();
  const sim::Comparison result = sim::compare(std::move(variants), request.catalog);
  request.printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  return ran;
}

}  // namespace

const Command compare_command{
    .name = "compare",
    .usage = "[FLAGS] INPUT...",
    .summary = "A workload or a Scenario under several autoscalers, packers or changes, side by side",
    .examples =
        "compare cluster.json --scale 'shop/*=3x' --packer best\n"
        "compare day.yaml --with new-nodepool.yaml",
    .flags = {{"with", many("FILE"),
               "also run with this file laid over the inputs; may repeat, as may --autoscaler and --packer"},
              duration_flag},
    .run = run_compare};

}  // namespace driver
