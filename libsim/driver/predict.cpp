#include "sim/analysis/predict.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_predict_flags(po::options_description& flags) {
  // clang-format off
  flags.add_options()
      ("advice", one("auto|always|never"), "look for NodePool requirements that cost less; auto does if the gap is large and the cluster is not")
      ("export-problem", one("FILE"), "also write the pending pods and their options as a problem for `provsim pack`");
  // clang-format on
  add_rebuild_flag(flags);
  add_fail_on_flag(flags);
}

/// Writes the file of `--export-problem`, and returns the warnings.
std::vector<std::string> write_problem(const Request& request, const std::filesystem::path& file) {
  sim::ExportedProblem exported = sim::export_problem(request.snapshot, request.catalog, request.options);
  sim::save_problem(exported.problem, file);
  return std::move(exported.warnings);
}

ExitStatus run_predict(Call& call) {
  const po::variables_map& flags = call.flags;
  required_inputs(flags);
  sim::Inputs inputs = open_inputs(call);
  adopt_args(call, inputs);
  guard_inputs(flags, "export-problem", inputs);
  const bool gate = fails_on_pending(flags);
  Request request = read_request(call, std::move(inputs));
  if (const auto file = value_of(flags, "export-problem"))
    sim::detail::append(request.snapshot.warnings, write_problem(request, *file));
  const sim::Plan plan = sim::predict(std::move(request.snapshot), request.catalog, request.options);
  request.printer.print(plan, plan.timing.solve_seconds, plan.timing.analysis_seconds);
  return gate && !plan.pending.empty() ? check_failed : ran;
}

}  // namespace

const Command predict_command{"predict",
                              "[FLAGS] INPUT...",
                              "Which nodes will be launched, where pods will go, and which stay Pending",
                              "predict cluster.json --scale 'shop/*=3x'\n"
                              "predict cluster.json new-nodepool.yaml --rebuild --fail-on pending\n"
                              "predict cluster.json --packer best -o html > plan.html",
                              add_predict_flags,
                              run_predict};

}  // namespace driver
