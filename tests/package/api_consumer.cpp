// Includes every header and calls every function that docs/library.md promises, as a user's program would. The test is
// that it compiles and links against the installed package. It is not run, since some calls need a cluster or AWS.

#include <iostream>

#include "sim/analysis/backtest.hpp"
#include "sim/analysis/benchmark.hpp"
#include "sim/analysis/check.hpp"
#include "sim/analysis/compare.hpp"
#include "sim/analysis/consolidate.hpp"
#include "sim/analysis/explain.hpp"
#include "sim/analysis/headroom.hpp"
#include "sim/analysis/instance_types.hpp"
#include "sim/analysis/predict.hpp"
#include "sim/analysis/regression.hpp"
#include "sim/analysis/rehearse.hpp"
#include "sim/analysis/replay.hpp"
#include "sim/analysis/review.hpp"
#include "sim/analysis/seeds.hpp"
#include "sim/analysis/tune.hpp"
#include "sim/analysis/what_if.hpp"
#include "sim/driver/driver.hpp"
#include "sim/io/arguments.hpp"
#include "sim/io/dump.hpp"
#include "sim/io/html.hpp"
#include "sim/io/inputs.hpp"
#include "sim/io/packing.hpp"
#include "sim/io/read.hpp"
#include "sim/io/record.hpp"
#include "sim/io/regression.hpp"
#include "sim/io/review.hpp"
#include "sim/io/write.hpp"
#include "sim/model/account.hpp"
#include "sim/model/catalog.hpp"
#include "sim/model/consolidation.hpp"
#include "sim/model/event.hpp"
#include "sim/model/explanation.hpp"
#include "sim/model/karpenter.hpp"
#include "sim/model/names.hpp"
#include "sim/model/node.hpp"
#include "sim/model/node_group.hpp"
#include "sim/model/options.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/pod.hpp"
#include "sim/model/policy.hpp"
#include "sim/model/replay.hpp"
#include "sim/model/requests.hpp"
#include "sim/model/requirement.hpp"
#include "sim/model/resources.hpp"
#include "sim/model/scaler.hpp"
#include "sim/model/scenario.hpp"
#include "sim/model/scheduling.hpp"
#include "sim/model/snapshot.hpp"
#include "sim/model/storage.hpp"
#include "sim/model/taint.hpp"
#include "sim/model/workload.hpp"
#include "sim/packing/bounds.hpp"
#include "sim/packing/packer.hpp"
#include "sim/packing/problem.hpp"
#include "sim/packing/solution.hpp"

namespace {

template <class Result>
void print(const Result& result) {
  std::cout << sim::to_json(result) << sim::to_text(result);
}

template <class Result>
void print_with_page(const Result& result) {
  print(result);
  std::cout << sim::to_html(result);
}

void read_inputs() {
  const sim::ReadOptions what_if{.patches = {"fix.json"}, .deletions = {"nodepool/spot"}};
  sim::Snapshot snapshot = sim::read_snapshot({"cluster.json"}, what_if);
  sim::set_karpenter_flag(snapshot.karpenter, "preference-policy", "Ignore");
  sim::set_cluster_autoscaler_flag(snapshot.cluster_autoscaler, "expander", "priority");
  sim::save_snapshot(sim::parse_snapshot({sim::to_json(snapshot)}), "copy.json");

  sim::Inputs inputs({"day.yaml"}, 1);
  inputs.add("new-app.yaml");
  inputs.add_all({"nodepools"});
  const sim::Invocation invocation = inputs.invocations().at(0);
  std::cout << invocation.command << invocation.args.size() << inputs.files().size() << inputs.has_file("day.yaml");
  std::cout << sim::to_json(inputs.only(0).scenario().snapshot) << sim::to_json(sim::Inputs::of_texts({}).snapshot());
}

void record_cluster(const sim::Catalog& catalog) {
  const auto read_cluster = [] { return sim::Inputs::of_cluster({.context = "prod"}).snapshot(); };
  const sim::Timeline timeline = sim::record_timeline(read_cluster, {.length = std::chrono::hours(2)});
  std::cout << sim::anonymized(timeline.recording, catalog);
  sim::fetch_catalog("eu-west-1", {.region = "eu-west-1", .profile = "default"});
}

sim::Options options_with_plugins() {
  sim::Options options{.autoscaler = sim::Autoscaler::Karpenter,
                       .scales = {sim::parse_scale("shop/*=3x"), {.ns = "shop", .name = "web", .amount = 40}},
                       .unavailable = {sim::parse_offering_pattern("spot/us-east-1a")},
                       .seed = 1,
                       .packer = sim::find_packer("best"),
                       .budget = {.effort = 100}};
  options.plugins.add_filter("NotCrowded", [](const sim::Proposal& proposal) {
    return proposal.pod.name.empty() || proposal.neighbours.size() < 100;
  });
  options.plugins.add_score("TightFit", 5, [](const sim::Proposal& proposal) {
    return 100 * (proposal.requested.cpu + proposal.requests.cpu) / proposal.node.allocatable.cpu;
  });
  return options;
}

void analyse(const sim::Snapshot& snapshot, const sim::Catalog& catalog, const sim::Options& options) {
  const sim::Plan plan = sim::predict(sim::without_autoscaled_nodes(snapshot, catalog), catalog, options);
  print_with_page(plan);
  print(sim::check(snapshot, catalog, options, sim::read_plan("plan.json")));
  sim::save_problem(sim::export_problem(snapshot, catalog).problem, "problem.json");
  print(sim::list_instance_types(snapshot, catalog, {.names = {"m7i.*"}}));

  const sim::Explanation explanation = sim::explain(snapshot, catalog, options, {.pod = "shop/web-0"});
  print_with_page(explanation);
  for (const sim::Patch& patch : sim::patches_of(explanation.causes.at(0).fixes.at(0))) std::cout << patch.command;
  print_with_page(sim::rehearse(snapshot, catalog, options, {{.capacity_type = "spot"}}));

  const sim::Consolidation consolidation = sim::consolidate(snapshot, catalog, options);
  print_with_page(consolidation);
  print(sim::check_actions(snapshot, catalog, options, consolidation.actions));
  std::cout << std::holds_alternative<sim::Plan>(sim::read_plan_or_actions("plan.json"));

  const sim::Comparison comparison = sim::compare(sim::usual_variants(snapshot, catalog), catalog);
  print_with_page(comparison);
  std::cout << sim::derived_manifests(comparison);
}

void replay_scenario(const sim::Scenario& scenario, const sim::Catalog& catalog) {
  print_with_page(sim::replay(scenario, catalog, {}, {.timeline = false}));
  print_with_page(sim::replay_seeds(scenario, catalog, 20));
  print_with_page(sim::replay_with_range(scenario, catalog));
  print_with_page(sim::backtest(scenario, catalog));
  print_with_page(sim::compare_replays({{.name = "calm", .scenario = scenario, .catalog = catalog}}));
}

void pack_items() {
  const sim::packing::Problem problem{.items = {{.name = "web", .size = {1500, 2}, .count = 40}},
                                      .types = {{.name = "c", .capacity = {8000, 16}, .cost = 34}}};
  sim::packing::Registry registry = sim::packing::Registry::built_in();
  registry.add("mine", "first fit by another name",
               [](const sim::packing::Problem& given, const sim::packing::Budget& budget) {
                 return sim::packing::pack(given, "first-fit", budget);
               });
  const sim::packing::Solution solution = sim::packing::pack(problem, registry["mine"]);
  std::cout << solution.cost << sim::packing::violations(problem, solution.bins).size()
            << sim::packing::lower_bounds(problem).best();
  print_with_page(sim::benchmark_packers(sim::read_instances({"instances"}).instances, registry.all()));
}

void test_scenarios(const sim::Extensions& extensions) {
  const sim::Outcome before = sim::read_outcome("before.json");
  const sim::Difference difference = sim::diff(before, sim::read_outcome("after.json"), {.on = sim::Gate::On::Worse});
  print(difference);
  std::cout << sim::to_markdown(difference) << sim::to_json(before) << sim::check_expectations(before, {}).size();

  sim::SuiteReport suite;
  for (const auto& file : sim::find_scenarios({"scenarios"}))
    suite.verdicts.push_back(sim::test_scenario(file, {"--seed", "1"}, extensions));
  print(suite);
  std::cout << sim::to_markdown(suite) << sim::to_junit(suite) << sim::to_text(suite.verdicts.at(0));
}

void search_settings(const sim::Catalog& catalog) {
  const auto scenario_with = [](const sim::Settings& settings) {
    return sim::read_scenario({"day.yaml"}, {.patch_texts = {sim::to_json(settings)}});
  };
  print(sim::tune(scenario_with, catalog, {}, {.allows_spot = true}));
  print(sim::headroom(sim::read_snapshot({"cluster.json"}), catalog));
}

void review_change(const sim::Catalog& catalog) {
  const auto settle = [&](sim::Scenario base) { return sim::settled(std::move(base), catalog); };
  const sim::Change change = sim::read_change({{"main"}, {"prod"}}, sim::Inputs::of_texts({}), settle);
  const sim::Review review = sim::review(change, catalog, {}, sim::read_review_policy(".provsim.yaml"));
  print(review);
  std::cout << sim::to_markdown(review) << sim::to_sarif(review);
}

}  // namespace

int main(int argc, char** argv) try {
  const sim::Catalog catalog = sim::discounted(sim::embedded_catalog("us-east-1"), {{.percent = 5}});
  const sim::Options options = options_with_plugins();
  const sim::Extensions extensions{.plugins = options.plugins, .packers = sim::packing::Registry::built_in()};

  read_inputs();
  record_cluster(sim::read_catalog("eu-west-1"));
  analyse(sim::read_snapshot({"cluster.json"}), catalog, options);
  replay_scenario(sim::read_scenario({"day.yaml"}), catalog);
  replay_scenario(sim::parse_scenario({}), catalog);
  pack_items();
  review_change(catalog);
  search_settings(catalog);
  test_scenarios(extensions);
  return sim::run_driver({argv + 1, argv + argc}, extensions);
} catch (const sim::InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
} catch (const sim::packing::PackerError& error) {
  std::cerr << error.what() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
