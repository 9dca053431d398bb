#include "command.hpp"

namespace driver {
namespace {

std::vector<sim::packing::NamedPacker> choose_packers(const std::vector<std::string>& names,
                                                      const sim::packing::Registry& registry) {
  std::vector<sim::packing::NamedPacker> packers;
  for (const std::string& name : names) {
    if (name != "all") {
      packers.push_back(sim::find_packer(name, registry));
      continue;
    }
    for (const sim::packing::NamedPacker& each : registry.all()) {
      if (each.name != "exact") packers.push_back(each);
    }
  }
  if (packers.empty()) packers.push_back(sim::find_packer("best"));
  return packers;
}

ExitStatus run_pack(Call& call) {
  const po::variables_map& flags = call.flags;
  if (flags.count("list") != 0) {
    for (const sim::packing::NamedPacker& each : call.extensions->packers.all())
      *call.out << fmt::format("{:<26}{}\n", each.name, each.summary);
    return ran;
  }
  Printer printer(call);
  const sim::packing::Budget budget = read_budget(flags);
  const std::vector<sim::packing::NamedPacker> packers =
      choose_packers(listed_in(flags, "packer"), call.extensions->packers);
  sim::InstanceList list = sim::read_instances(
      required_inputs(flags),
      {values_of(flags, "bin-type"), flags.count("count-nodes") != 0, value_of(flags, "best-known")});
  for (const po::options_description others = cluster_flags(); const auto& flag : others.options()) {
    if (flags.count(flag->long_name()) != 0)
      list.warnings.push_back(fmt::format("--{} means nothing to pack", flag->long_name()));
  }
  printer.finish_reading();

  const Stopwatch stopwatch;
  sim::PackingReport report = [&] {
    const ProgressLine line(*call.err);
    const std::size_t runs = list.instances.size() * packers.size();
    const auto show = [&](const sim::PackingInstance& each, const sim::packing::NamedPacker& packer, std::size_t done) {
      const std::string file = std::filesystem::path(each.name).filename().string();
      line.show(
          fmt::format("{}/{}  {:.24}  {:.40}", done + 1, runs, sim::printable(packer.name), sim::printable(file)));
    };
    return sim::benchmark_packers(std::move(list.instances), packers, budget, show);
  }();
  report.warnings = std::move(list.warnings);
  double packing_seconds = 0;
  for (const sim::PackingRun& run : report.runs) packing_seconds += run.seconds;
  printer.print(report, packing_seconds, stopwatch.seconds() - packing_seconds);
  bool failed = false;
  for (const sim::PackingRun& run : report.runs) {
    if (run.error && !printer.writes_text()) *call.err << "provsim: " << sim::printable(*run.error) << '\n';
    failed |= run.error.has_value();
  }
  return failed ? check_failed : ran;
}

}  // namespace

const Command pack_command{
    .name = "pack",
    .usage = "[--packer NAME]... [FLAGS] INPUT...",
    .summary = "How well packing algorithms do on bin packing instances",
    .examples =
        "pack --packer all problem.json\n"
        "pack --packer dot-product,best --time-limit 0.1 problem.json",
    .flags =
        {{"list", {}, "name the packers"},
         {"bin-type", many("NAME"), "use only these types, such as G3; globs; may repeat"},
         {"count-nodes", {}, "use no more nodes of a shape than the node list has"},
         {"best-known", one("FILE"),
          "a table of instance and best_known; by default a best-known.tsv beside the instance, or one folder up"}},
    .run = run_pack};

}  // namespace driver
