#include "command.hpp"

namespace driver {
namespace {

ExitStatus run_files(Call& call) {
  const sim::Inputs inputs(required_inputs(call.flags));
  const auto files = sim::detail::map_to_vector(inputs.files(), [](const auto& path) { return path.string(); });
  if (output_format(call) == "text") {
    for (const std::string& file : files) *call.out << sim::printable(file) << '\n';
    return ran;
  }
  *call.out << sim::detail::file_list_json(files, inputs.invocations());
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
