#include "sim/analysis/review.hpp"

#include "command.hpp"

namespace driver {
namespace {

sim::ReviewPolicy read_policy(const po::variables_map& flags) {
  const std::filesystem::path usual = ".provsim.yaml";
  if (const auto file = value_of(flags, "policy")) return sim::read_review_policy(*file);
  return exists(usual) ? sim::read_review_policy(usual) : sim::ReviewPolicy{};
}

ExitStatus run_review(Call& call) {
  const po::variables_map& flags = call.flags;
  const sim::ChangePaths paths{values_of(flags, "base"), values_of(flags, "head")};
  if (paths.base.empty() || paths.head.empty()) throw po::error("it needs both --base and --head");
  const sim::ReviewPolicy policy = read_policy(flags);
  const sim::Inputs inputs = open_inputs(call);
  check_report_files(call, inputs);
  Printer printer(call);
  sim::Options options = read_options(call);
  options.activity = printer.show_activity();

  sim::ReadOptions read = read_edits(flags);
  read.render = read_render_options(flags);
  const auto catalog_for = [&](const sim::Snapshot& snapshot) {
    return choose_catalog(flags, snapshot, snapshot.now != sim::default_start || flags.count("now") != 0);
  };
  const auto settle = [&](sim::Scenario base) {
    apply_settings(call, base.snapshot);
    const sim::Catalog catalog = catalog_for(base.snapshot);
    sim::Snapshot cluster = sim::settled(std::move(base), catalog, options);
    options.scales.clear();
    return cluster;
  };
  sim::Change change = sim::read_change(paths, inputs, settle, read);
  apply_settings(call, change.before.snapshot);
  apply_settings(call, change.after.snapshot);
  const sim::Catalog catalog =
      catalog_for(change.before.snapshot.nodes.empty() ? change.after.snapshot : change.before.snapshot);
  printer.finish_reading();

  const sim::Review review = sim::review(change, catalog, options, policy);
  printer.print(review, review.timing.solve_seconds);
  return review.passes() ? ran : check_failed;
}

}  // namespace

const Command review_command{
    .name = "review",
    .usage = "--base PATH --head PATH [FLAGS] [INPUT...]",
    .summary = "What a change to manifests would do to a cluster, and whether it is safe to merge",
    .examples =
        "review --base examples/review/base --head examples/review/head examples/review/cluster.json\n"
        "review --base examples/review/base --head examples/review/head -o markdown",
    .flags = {{"base", many("PATH"),
               "the manifests before the change: a file, a folder, REVISION:PATH or a revision; may repeat"},
              {"head", many("PATH"), "the manifests after it, in the same forms"},
              {"policy", one("FILE"), "the limits and severities; by default .provsim.yaml, if there is one"},
              {"markdown", one("FILE"), "also write a comment for a pull request"},
              {"sarif", one("FILE"), "also write the findings as SARIF"}},
    .run = run_review,
    .formats = "text json html markdown sarif"};

}  // namespace driver
