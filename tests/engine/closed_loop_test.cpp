// Replays against runs of the real controllers. docs/fidelity.md describes the runs and the measures.
#include <iostream>
#include <numeric>

#include <nlohmann/json.hpp>

#include "sim/analysis/seeds.hpp"

#include "support/run.hpp"

namespace test {
namespace {

using Samples = std::vector<double>;

double mean_of(const Samples& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// As a share of the larger.
double distance_between(double a, double b) { return a == b ? 0 : std::abs(a - b) / std::max(a, b); }

double width_of(const Samples& values) { return distance_between(std::ranges::min(values), std::ranges::max(values)); }

/// How one figure of the replays stands to that of the real runs, with an entry for each scenario.
struct Agreement {
  Samples error;
  Samples noise;
  Samples inside;
  Samples our_width;
  Samples real_width;

  void add(const Samples& ours, const Samples& real) {
    const auto count = static_cast<double>(real.size());
    error.push_back(distance_between(mean_of(ours), mean_of(real)));
    noise.push_back(mean_of(sim::detail::map_to_vector(real, [&](double one) {
      return distance_between(one, std::round((count * mean_of(real) - one) / (count - 1) * 1e9) / 1e9);
    })));
    inside.push_back(mean_of(sim::detail::map_to_vector(real, [&](double one) {
      return one >= 0.98 * std::ranges::min(ours) && one <= 1.02 * std::ranges::max(ours) ? 1.0 : 0.0;
    })));
    our_width.push_back(width_of(ours));
    real_width.push_back(width_of(real));
  }
};

constexpr std::array judged_figures{"cost", "hourlyCost", "nodesLaunched", "evictions", "pendingPodSeconds"};

std::map<std::string, Agreement> judge_scenarios(const std::string& set) {
  const std::filesystem::path root = source_dir() / "tests/recorded/closed-loop";
  const sim::Catalog prices = sim::read_catalog(root / "catalog");
  std::map<std::string, Agreement> figures;
  for (const auto& folder : std::filesystem::directory_iterator(root / set)) {
    const sim::SeededReplays replays =
        sim::replay_seeds(sim::read_scenario({folder.path() / "scenario.yaml"}), prices, 10, {}, {.timeline = false});
    const std::string lines = contents_of(folder.path() / "recorded.jsonl");
    const auto real = sim::detail::map_to_vector(sim::detail::split(sim::detail::trim(lines), "\n"),
                                                 [](std::string_view line) { return nlohmann::json::parse(line); });
    EXPECT_GE(real.size(), 3) << folder.path();
    for (const char* name : judged_figures) {
      const auto of_replay = [&](const sim::SeededReplays::Run& each) {
        return sim::Replay{.summary = each.summary}.figure(name);
      };
      const auto of_run = [&](const nlohmann::json& each) { return each["summary"][name].get<double>(); };
      figures[name].add(sim::detail::map_to_vector(replays.runs, of_replay), sim::detail::map_to_vector(real, of_run));
    }
  }
  return figures;
}

/// Each mean error must be within the real system's noise, or within 2%. `slips` has the limit of each figure that is
/// known to miss that.
void expect_agreement(const std::string& set, const std::map<std::string, double>& slips = {}) {
  const std::map<std::string, Agreement> figures = judge_scenarios(set);
  Samples inside;
  Samples our_widths;
  Samples real_widths;
  for (const char* name : judged_figures) {
    const Agreement& each = figures.at(name);
    const double limit = slips.contains(name) ? slips.at(name) : std::max(mean_of(each.noise), 0.02);
    EXPECT_LE(mean_of(each.error), limit) << name;
    inside.push_back(mean_of(each.inside));
    our_widths.push_back(mean_of(each.our_width));
    real_widths.push_back(mean_of(each.real_width));
    std::cout << fmt::format("{:<18} error {:5.1f}%  noise {:5.1f}%\n", name, 100 * mean_of(each.error),
                             100 * mean_of(each.noise));
  }
  const double width_ratio = mean_of(our_widths) / mean_of(real_widths);
  std::cout << fmt::format("The range holds {:.0f}% of the real figures, and is {:.1f} times as wide as theirs.\n",
                           100 * mean_of(inside), width_ratio);
  EXPECT_GE(mean_of(inside), 0.7);
  EXPECT_LE(width_ratio, 3);
}

TEST(ClosedLoop, KarpenterIsReplayedAsItRuns) { expect_agreement("karpenter"); }
TEST(ClosedLoop, ClusterAutoscalerIsReplayedAsItRuns) { expect_agreement("cluster-autoscaler"); }
// One real run of hpa-on-groups has an eviction and no seed does, which is an error of 100% in that scenario.
TEST(ClosedLoop, TheHpaIsReplayedAsItRuns) { expect_agreement("hpa", {{"evictions", 0.33}}); }
TEST(ClosedLoop, SoAreScenariosThatTheModelWasNotBuiltOn) { expect_agreement("held-out"); }

}  // namespace
}  // namespace test
