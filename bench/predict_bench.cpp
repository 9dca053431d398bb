// Usage: provsim_bench [BENCHMARK FLAGS] WORKLOAD_DIR [CATALOG_DIR [KARPENTER_REFERENCE [AUTOSCALER_REFERENCE]]]
//
// Every iteration is a new process, so nothing is warm that would be cold for a user.

#include <algorithm>
#include <fstream>
#include <iostream>

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace bench {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

struct Setup {
  std::filesystem::path workloads;
  std::string catalog;
  std::string reference;
  std::string autoscaler_reference;

  [[nodiscard]] std::filesystem::path output() const { return workloads / "output"; }
  [[nodiscard]] Json result() const { return Json::parse(std::ifstream(output())); }
  [[nodiscard]] std::string workload(const std::string& name) const { return workloads / (name + ".json"); }

  [[nodiscard]] Words command(const char* name, const std::string& input, Words flags) const {
    flags.insert(flags.begin(), {PROVSIM_DRIVER, name, "-o", "json", "--timing"});
    if (!catalog.empty()) flags.insert(flags.end(), {"--catalog", catalog});
    flags.push_back(input);
    return flags;
  }
};

double cost_of(const Json& result) {
  double cost = 0;
  for (const Json& node : result["newNodes"]) cost += node["hourlyPrice"].get<double>();
  return cost;
}

/// The time to the first decision, and its cost, beside Karpenter's own code on the same file.
void first_decision(benchmark::State& state, const Setup& setup, const std::string& input) {
  Json ours;
  double total = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    run_process(setup.command("predict", input, {"--rounds", "1", "--advice", "never"}), setup.output());
    ours = setup.result();
    const double seconds = ours["timing"]["solveSeconds"];
    state.SetIterationTime(seconds);
    total += seconds;
  }
  state.counters["nodes"] = ours["summary"]["newNodes"].get<double>();
  state.counters["usd_per_hour"] = cost_of(ours);
  state.counters["cost_to_bound"] = cost_of(ours) / ours["summary"]["lowerBound"].get<double>();
  if (setup.reference.empty()) return;
  run_process({setup.reference, "predict", "--catalog", setup.catalog, input}, setup.output());
  const Json real = setup.result()["runs"][0];
  state.counters["times_faster"] = real["solveSeconds"].get<double>() * static_cast<double>(state.iterations()) / total;
  state.counters["cost_to_karpenter"] = cost_of(ours) / cost_of(real);
}

/// The time to one scale-up, beside Cluster Autoscaler's own code on the same files.
void first_scale_up(benchmark::State& state, const Setup& setup, const std::string& input) {
  const std::string groups = setup.workload("groups");
  double total = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    run_process(setup.command("predict", input, {"--rounds", "1", "--advice", "never", groups}), setup.output());
    const double seconds = setup.result()["timing"]["solveSeconds"];
    state.SetIterationTime(seconds);
    total += seconds;
  }
  state.counters["nodes"] = setup.result()["summary"]["newNodes"].get<double>();
  if (setup.autoscaler_reference.empty()) return;
  run_process({setup.autoscaler_reference, "predict", "--catalog", setup.catalog, input}, setup.output());
  const Json real = setup.result()["runs"][0];
  state.counters["real_nodes"] = static_cast<double>(real["newNodes"].size());
  state.counters["times_faster"] = real["solveSeconds"].get<double>() * static_cast<double>(state.iterations()) / total;
}

/// From start to exit, beside the time that Python needs just to load the same input.
void whole_run(benchmark::State& state, const Setup& setup, const Words& command, const std::string& loading) {
  const Usage peer = run_process({"python3", "-c", "import json, sys; " + loading, command.back()}, setup.output());
  Usage total;
  for ([[maybe_unused]] const auto iteration : state) {
    const Usage usage = run_process(command, setup.output());
    state.SetIterationTime(usage.seconds);
    total = {total.seconds + usage.seconds, std::max(total.peak_mebibytes, usage.peak_mebibytes)};
  }
  state.counters["peak_MiB"] = total.peak_mebibytes;
  state.counters["time_to_python"] = total.seconds / static_cast<double>(state.iterations()) / peer.seconds;
  state.counters["memory_to_python"] = total.peak_mebibytes / peer.peak_mebibytes;
}

/// A whole `predict`, beside the time that jq needs just to count the items of the same objects in JSON.
void large_dump(benchmark::State& state, const Setup& setup, const std::string& input, const std::string& as_json) {
  const Usage peer = run_process({"jq", ".items|length", as_json}, setup.output());
  Usage total;
  for ([[maybe_unused]] const auto iteration : state) {
    const Usage usage = run_process(setup.command("predict", input, {}), setup.output());
    state.SetIterationTime(usage.seconds);
    total = {total.seconds + usage.seconds, std::max(total.peak_mebibytes, usage.peak_mebibytes)};
  }
  state.counters["peak_MiB"] = total.peak_mebibytes;
  state.counters["time_to_jq"] = total.seconds / static_cast<double>(state.iterations()) / peer.seconds;
  state.counters["memory_to_file"] =
      total.peak_mebibytes * 0x1p20 / static_cast<double>(std::filesystem::file_size(input));
}

/// `check` of what a command wrote, beside that command.
void checked_run(benchmark::State& state, const Setup& setup, const char* maker, const std::string& input) {
  const std::filesystem::path plan = setup.workloads / "plan";
  const Usage peer = run_process(setup.command(maker, input, {}), plan);
  for ([[maybe_unused]] const auto iteration : state) {
    const Usage usage = run_process(setup.command("check", input, {"--plan", plan}), setup.output());
    state.SetIterationTime(usage.seconds);
    state.counters["peak_MiB"] = usage.peak_mebibytes;
    state.counters["time_to_its_maker"] = usage.seconds / peer.seconds;
  }
}

/// `best` under a time limit, beside the Karpenter model and the bound.
void packed_run(benchmark::State& state, const Setup& setup, const std::string& input, double seconds) {
  run_process(setup.command("predict", input, {"--advice", "never"}), setup.output());
  const Json plain = setup.result();
  Usage usage;
  for ([[maybe_unused]] const auto iteration : state) {
    usage = run_process(setup.command("predict", input, {"--packer", "best", "--time-limit", std::to_string(seconds)}),
                        setup.output());
    state.SetIterationTime(usage.seconds);
  }
  const Json packed = setup.result();
  state.counters["usd_per_hour"] = cost_of(packed);
  state.counters["cost_to_bound"] = cost_of(packed) / packed["summary"]["lowerBound"].get<double>();
  state.counters["cost_to_karpenter"] = cost_of(packed) / cost_of(plain);
  state.counters["time_to_limit"] = packed["timing"]["solveSeconds"].get<double>() / seconds;
  state.counters["peak_MiB"] = usage.peak_mebibytes;
  const double analysis = plain["timing"]["analysisSeconds"];
  state.counters["plain_analysis_ms"] = 1000 * analysis;
  state.counters["analysis_to_solve"] = analysis / plain["timing"]["solveSeconds"].get<double>();
}

/// The time to the first action, beside Karpenter's own code on the same file.
void first_action(benchmark::State& state, const Setup& setup, const std::string& input) {
  double total = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    run_process(setup.command("consolidate", input, {"--rounds", "1"}), setup.output());
    const double seconds = setup.result()["timing"]["solveSeconds"];
    state.SetIterationTime(seconds);
    total += seconds;
  }
  if (setup.reference.empty()) return;
  run_process({setup.reference, "consolidate", "--catalog", setup.catalog, input}, setup.output());
  state.counters["times_faster"] =
      setup.result()["runs"][0]["solveSeconds"].get<double>() * static_cast<double>(state.iterations()) / total;
}

/// The end state of a packer, beside that of the Karpenter model and the bound.
void repacked_run(benchmark::State& state, const Setup& setup, const std::string& input) {
  run_process(setup.command("consolidate", input, {}), setup.output());
  const double karpenters = setup.result()["summary"]["hourlyCostAfter"];
  for ([[maybe_unused]] const auto iteration : state)
    state.SetIterationTime(
        run_process(setup.command("consolidate", input, {"--packer", "best", "--time-limit", "5"}), setup.output())
            .seconds);
  const Json summary = setup.result()["summary"];
  const double cost = summary["hourlyCostAfter"];
  state.counters["usd_per_hour"] = cost;
  state.counters["cost_to_bound"] = cost / summary["lowerBound"].get<double>();
  state.counters["cost_to_karpenter"] = cost / karpenters;
}

/// Ten days beside one, without the timeline, which grows with the duration by itself.
void longer_replay(benchmark::State& state, const Setup& setup) {
  const auto run = [&](const std::string& name) {
    return run_process(setup.command("replay", setup.workload(name), {"--timeline", "none"}), setup.output()).seconds;
  };
  for ([[maybe_unused]] const auto iteration : state) {
    // The machine's speed drifts, so the short run comes before and after.
    const double before = run("day-karpenter");
    const double ten = run("days-10");
    state.SetIterationTime(ten);
    state.counters["time_to_one_day"] = 2 * ten / (before + run("day-karpenter"));
  }
}

template <class... Arguments>
void add(const std::string& name, int iterations, Arguments... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->UseManualTime()
      ->Iterations(iterations)
      ->Unit(benchmark::kMillisecond);
}

void add_all(const Setup& setup) {
  const std::string loading = "json.load(open(sys.argv[1]))";
  // A child's peak memory is never below its parent's, so these come before this process parses any result.
  const std::string demo = PROVSIM_SOURCE_DIR "/scenarios/web-scale-out/cluster.yaml";
  const Words small{PROVSIM_DRIVER, "predict", "--scale", "shop/web=40", demo};
  add("whole_run/demo", 50, whole_run, setup, small, "open(sys.argv[1]).read()");
  add("whole_run/fleet-100000", 3, whole_run, setup, setup.command("predict", setup.workload("fleet-100000"), {}),
      loading);
  for (const std::string name : {"running-15000", "running-150000"})
    add("large_dump/" + name, 3, large_dump, setup, setup.workload(name), setup.workload(name));
  if (const std::string json = setup.workload("gigabyte"); std::filesystem::exists(json)) {
    add("large_dump/gigabyte", 3, large_dump, setup, json, json);
    add("large_dump/gigabyte_in_yaml", 1, large_dump, setup, (setup.workloads / "gigabyte.yaml").string(), json);
  }
  for (const std::string name : {"settled-15000", "settled-150000"})
    add("consolidate/" + name, 1, whole_run, setup, setup.command("consolidate", setup.workload(name), {}), loading);
  for (const std::string name : {"fleet-10000", "fleet-100000"})
    add("check/" + name, 1, checked_run, setup, "predict", setup.workload(name));
  for (const std::string name : {"settled-15000", "settled-150000"})
    add("check/" + name, 1, checked_run, setup, "consolidate", setup.workload(name));
  add("rehearse/running-15000", 3, whole_run, setup, setup.command("rehearse", setup.workload("running-15000"), {}),
      loading);
  for (const std::string name : {"fleet-10000", "mix-10000"}) {
    add("explain/" + name, 3, whole_run, setup,
        setup.command("explain", setup.workload(name), {"--unavailable", "on-demand/*"}), loading);
  }
  for (const std::string name : {"day-karpenter", "day-groups"})
    add("replay/" + name, 3, whole_run, setup, setup.command("replay", setup.workload(name), {}), loading);
  if (std::filesystem::exists(setup.workload("day-trace"))) {
    add("replay/trace", 3, whole_run, setup, setup.command("replay", setup.workload("day-trace"), {}),
        "import csv; list(csv.DictReader(open(json.load(open(sys.argv[1]))['items'][-1]['spec']['traces'][0])))");
  }
  const std::string classes = PROVSIM_SOURCE_DIR "/bench/review";
  add("review/settled-15000", 3, whole_run, setup,
      setup.command("review", setup.workload("settled-15000"),
                    {"--base", classes + "/base.yaml", "--head", classes + "/head.yaml"}),
      loading);
  add("replay/ten_days", 1, longer_replay, setup);
  add("consolidate/first_action/settled-15000", 10, first_action, setup, setup.workload("settled-15000"));
  add("consolidate/repacked/settled-3000", 1, repacked_run, setup, setup.workload("settled-3000"));
  add("packed_run/fleet-3000", 1, packed_run, setup, setup.workload("fleet-3000"), 2.0);
  add("packed_run/fleet-100000", 1, packed_run, setup, setup.workload("fleet-100000"), 10.0);
  for (const std::string name : {"fleet-3000", "mix-1000"})
    add("first_decision/" + name, 20, first_decision, setup, setup.workload(name));
  add("first_scale_up/groups-5000", 10, first_scale_up, setup, setup.workload("groups-5000"));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bench::Words words(argv + 1, argv + argc);
  words.resize(4);
  if (words[0].empty() || (words[1].empty() && !(words[2] + words[3]).empty()))
    throw std::runtime_error(
        "usage: provsim_bench WORKLOAD_DIR [CATALOG_DIR [KARPENTER_REFERENCE [AUTOSCALER_REFERENCE]]]");
  bench::add_all({words[0], words[1], words[2], words[3]});
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
