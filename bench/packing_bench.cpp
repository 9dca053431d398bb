// Usage: provsim_packing_bench [BENCHMARK FLAGS]
//
// Every packer on a ladder of sizes of each family, named FAMILY/ITEMS/PACKER. The peer is first fit decreasing.

#include <iostream>
#include <map>

#include <benchmark/benchmark.h>

#include "sim/base/stopwatch.hpp"
#include "sim/packing/bounds.hpp"

#include "generators.hpp"

namespace bench {
namespace {

namespace packing = sim::packing;

constexpr packing::Budget budget{.effort = 100};

/// An instance, with what all packers are measured against.
struct Rung {
  Rung(const Family& family, Amount items)
      : problem(family.make(items, Draw(1))), bound(packing::lower_bounds(problem, budget).best()) {
    constexpr int runs = 5;
    const sim::detail::Stopwatch stopwatch;
    for (int i = 0; i < runs; ++i) peer_cost = packing::pack(problem, "first-fit-decreasing").cost;
    peer_seconds = stopwatch.seconds() / runs;
  }

  Problem problem;
  packing::Cost bound;
  packing::Cost peer_cost = 0;
  double peer_seconds = 0;
};

void measure(benchmark::State& state, const Family* family, Amount items, const std::string& packer) {
  static std::map<std::pair<const Family*, Amount>, Rung> rungs;
  const Rung& rung = rungs.try_emplace({family, items}, *family, items).first->second;
  packing::Solution solution;
  const sim::detail::Stopwatch stopwatch;
  for ([[maybe_unused]] const auto iteration : state) solution = packing::pack(rung.problem, packer, budget);
  const auto cost = static_cast<double>(solution.cost);
  state.counters["cost"] = cost;
  state.counters["gap_percent"] = 100 * (cost / static_cast<double>(rung.bound) - 1);
  state.counters["cost_to_ffd"] = cost / static_cast<double>(rung.peer_cost);
  state.counters["time_to_ffd"] = stopwatch.seconds() / static_cast<double>(state.iterations()) / rung.peer_seconds;
}

void add(const Family& family, Amount items, const std::string& packer) {
  const std::string name = std::string(family.name) + "/" + std::to_string(items) + "/" + packer;
  benchmark::RegisterBenchmark(name.c_str(), measure, &family, items, packer)
      ->UseRealTime()
      ->MinTime(0.02)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  for (const bench::Family& family : bench::families) {
    for (const bench::Amount items : family.ladder) {
      for (const sim::packing::NamedPacker& packer : sim::packing::Registry::built_in().all()) {
        if (packer.name != "exact") bench::add(family, items, packer.name);
      }
    }
    for (const bench::Amount items : {12, 24, 48}) bench::add(family, items, "exact");
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
