#include "command.hpp"
#include "io/write/envelope.hpp"

namespace driver {
namespace {

ExitStatus run_files(Call& call) {
  const sim::Inputs inputs(required_inputs(call.flags));
  const auto files = sim::detail::map_to_vector(inputs.files(), [](const auto& path) { return path.string(); });
  if (output_format(call) == "text") {
    for (const std::string& file : files) *call.out << sim::printable(file) << '\n';
    return ran;
  }
  sim::detail::Json json{{"apiVersion", "provsim/v1"}, {"kind", "FileList"}, {"files", files}};
  json["scenarios"] = sim::detail::map_to_vector(inputs.invocations(), [](const sim::Invocation& each) {
    return sim::detail::Json{{"name", each.name}, {"file", each.file}, {"command", each.command}};
  });
  *call.out << sim::detail::finish(json, std::nullopt);
  return ran;
}

}  // namespace

const Command files_command{"files",
                            "[FLAGS] INPUT...",
                            "Every file that the inputs lead to, for a build rule or an archive",
                            "files scenarios/keda-day\n"
                            "files scenarios/keda-day/scenario.yaml | tar -czf keda-day.tar.gz -T -",
                            [](po::options_description&) {},
                            run_files,
                            "text json",
                            false};

}  // namespace driver
