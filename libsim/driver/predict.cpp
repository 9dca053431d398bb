#include "sim/analysis/predict.hpp"

#include "command.hpp"

namespace driver {
namespace {

ExitStatus run_predict(Request request, const po::variables_map& /*flags*/) {
  const sim::Plan plan = sim::predict(std::move(request.snapshot), request.catalog, request.options);
  request.print(plan, plan.timing.solve_seconds, plan.timing.analysis_seconds);
  return ran;
}

}  // namespace

const Command predict_command{
    "predict", "[FLAGS] INPUT...", "Which nodes will be launched, where pods will go, and which stay Pending", true,
    nullptr,   run_predict};

}  // namespace driver
