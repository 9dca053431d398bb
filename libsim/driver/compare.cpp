#include "sim/analysis/compare.hpp"

#include "command.hpp"

namespace driver {
namespace {

void add_compare_flags(po::options_description& flags) {
  flags.add_options()("with", po::value<std::vector<std::string>>()->value_name("FILE"),
                      "also run with this file laid over the inputs; may repeat, as may --autoscaler and --packer");
}

ExitStatus run_compare(const po::variables_map& flags) {
  const std::vector<std::filesystem::path> inputs = required_inputs(flags);
  const std::vector<std::string> overlays = values_of(flags, "with");
  if (!overlays.empty() && sim::detail::contains(inputs, "-"))
    throw sim::InputError("--with reads the inputs again, so they cannot be standard input; save them to a file");
  po::variables_map shared = flags;
  shared.erase("autoscaler");
  shared.erase("packer");
  const Request request = read_request(shared);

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
  for (const std::string& name : packers) add("packer " + name).packer = sim::find_packer(name);
  for (const std::string& file : overlays)
    variants.push_back({"with " + file, read_inputs(flags, file), first.options});

  const sim::Comparison result = sim::compare(std::move(variants), request.catalog);
  request.printer.print(result, result.timing.solve_seconds, result.timing.analysis_seconds);
  return ran;
}

}  // namespace

const Command compare_command{"compare", "[FLAGS] INPUT...",
                              "One workload under several autoscalers, packers or changes, side by side",
                              add_compare_flags, run_compare};

}  // namespace driver
