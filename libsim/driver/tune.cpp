#include <cmath>

#include "sim/io/arguments.hpp"
#include "sim/io/runner.hpp"

#include "command.hpp"

namespace driver {
namespace {

std::vector<sim::Expectation> read_bounds(const po::variables_map& flags) {
  std::vector<sim::Expectation> bounds;
  for (const std::string flag : {"max", "min"}) {
    for (const std::string& text : values_of(flags, flag)) {
      const std::vector<std::string_view> parts = split(text, "=");
      const std::optional<double> amount = parts.size() == 2 ? parse_double(trim(parts[1])) : std::nullopt;
      if (!amount || std::isnan(*amount)) refuse("--{} is \"{}\"; write it like evictions=100", flag, text);
      sim::Expectation& bound =
          bounds.emplace_back(sim::Expectation{.figure = std::string(trim(parts[0])), .origin = "--" + flag});
      (flag == "max" ? bound.max : bound.min) = amount;
    }
  }
  for (const sim::Expectation& low : bounds) {
    const auto is_below = [&](const sim::Expectation& high) {
      return high.figure == low.figure && high.max && high.max < low.min;
    };
    if (std::ranges::any_of(bounds, is_below))
      refuse("--min is above --max for {}, so nothing can meet both", low.figure);
  }
  return bounds;
}

sim::TuneOptions read_tune_options(const po::variables_map& flags) {
  const std::vector<std::string> allowed = listed_in(flags, "allow");
  for (const std::string& word : allowed) {
    if (!contains(std::array{"spot", "architecture", "workloads"}, word))
      refuse("--allow is \"{}\"; write spot, architecture or workloads", word);
  }
  sim::TuneOptions options{contains(allowed, "spot"), contains(allowed, "architecture"), contains(allowed, "workloads"),
                           listed_in(flags, "keep"), read_bounds(flags)};
  // A flag would override the patch.
  for (const std::string_view name : split(sim::tunable_settings, " ")) {
    if (flags.count(std::string(name)) != 0) options.keep.emplace_back(name);
  }
  if (const auto runner = value_of(flags, "runner")) {
    if (!runner->starts_with("exec:")) refuse("--runner is \"{}\"; write it like exec:./my-runner", *runner);
    options.runner = sim::command_runner(runner->substr(runner->find(':') + 1));
  }
  return options;
}

ExitStatus run_tune(Call& call) {
  required_inputs(call.flags);
  read_tune_options(call.flags);
  const sim::Inputs inputs = open_inputs(call);
  check_report_files(call, inputs);
  adopt_args(call, inputs, replay_command);
  sim::TuneOptions tune_options = read_tune_options(call.flags);
  Printer printer(call);
  const ReplayRequest request = read_replay_request(call, inputs);
  printer.finish_reading();

  const auto scenario_with = [&](const sim::Settings& settings) {
    if (!settings.edits) return request.scenario;
    sim::ReadOptions options = read_edits(call.flags);
    options.patch_texts.push_back(sim::to_json(settings));
    sim::Scenario scenario = sim::Inputs(inputs).scenario(options);
    apply_settings(call, scenario.snapshot);
    return scenario;
  };
  const sim::Tuning result = [&] {
    const ProgressLine line(*call.err);
    tune_options.progress = [&](std::size_t tried, double share) {
      const std::string text = fmt::format("tuning: {} in {:.0f} s; the cheapest costs {:.0f}% of today's",
                                           counted(tried, "candidate"), call.stopwatch.seconds(), 100 * share);
      if (call.flags.count("progress") == 0) return line.show(text);
      *call.err << text << '\n' << std::flush;
    };
    return sim::tune(scenario_with, request.catalog, request.options, tune_options);
  }();
  printer.print(result, result.timing.solve_seconds);
  return ran;
}

}  // namespace

const Command tune_command{
    .name = "tune",
    .usage = "[FLAGS] INPUT...",
    .summary = "Which settings give a Scenario the lowest cost, the fewest evictions and the least waiting",
    .examples =
        "tune day.yaml --effort 16\n"
        "tune day.yaml --time-limit 2 --allow spot --max evictions=100",
    .flags = {duration_flag,
              {"allow", many("spot|architecture|workloads"), "also search these; may repeat"},
              {"keep", many("SETTING"), "leave this setting as it is; may repeat"},
              {"max", many("FIGURE=AMOUNT"), "an upper bound on a figure of the replay's summary; may repeat"},
              {"min", many("FIGURE=AMOUNT"), "a lower bound; may repeat"},
              {"runner", one("exec:COMMAND"), "a command that makes each batch of replays elsewhere"},
              {"progress", {}, "print a line after each batch of candidates, also where there is no terminal"},
              {"text", one("FILE"), "also write the result as text"},
              {"json", one("FILE"), "also write it as JSON"},
              {"html", one("FILE"), "also write it as a page"}},
    .run = run_tune};

}  // namespace driver
