#include "sim/io/runner.hpp"

#include "sim/io/arguments.hpp"

#include "io/field.hpp"
#include "io/process.hpp"
#include "io/refuse.hpp"
#include "io/write/envelope.hpp"

namespace sim {
namespace {

using namespace detail;

std::vector<Replay::Figure> read_figures(const Field& summary) {
  std::vector<Replay::Figure> figures;
  const auto number = [](const Field& field) {
    const std::optional<double> value = parse_double(field.required().json());
    if (!value) field.reject("should be a number");
    return value.value_or(0);
  };
  for (const std::string_view name : split(replay_figures, " "))
    figures.push_back({std::string(name), "", number(summary[name])});
  for (const std::string_view name : split(replay_mappings, " ")) {
    for (const auto& [key, count] : summary[name].members())
      figures.push_back({std::string(name), std::string(key), number(count)});
  }
  return figures;
}

}  // namespace

ReplayRunner command_runner(std::string command) {
  return [command = std::move(command)](const std::vector<TuningRun>& runs, Duration duration) {
    const auto run_json = [](const TuningRun& each) {
      return Json{{"patches", patches_json(patches_of(each.settings))},
                  {"seed", each.seed ? Json(*each.seed) : Json()}};
    };
    const std::string request =
        dump({{"duration", duration_text(duration)}, {"runs", map_to_vector(runs, run_json)}}) + "\n";
    ProgramResult result = run_program({"/bin/sh", "-c", command}, {.input = request, .keeps_errors = false});
    if (result.failure) refuse("the runner fails: {}", *result.failure);
    Warnings ignored;
    const ParsedFile answer("the runner's output", std::move(result.output), ignored);
    const Field summaries = answer.root["summaries"].required();
    if (summaries.items().size() != runs.size())
      summaries.reject(fmt::format("should have {}", counted(runs.size(), "item")));
    return map_to_vector(summaries.items(),
                         [](const Field& each) { return each ? read_figures(each) : std::vector<Replay::Figure>{}; });
  };
}

}  // namespace sim
