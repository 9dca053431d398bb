#include <gtest/gtest.h>

#include "sim/io/regression.hpp"

#include "extensions.hpp"

namespace {

const std::filesystem::path scenarios = SCENARIOS;

double figure_of(const sim::ScenarioVerdict& verdict, const std::string& name) {
  return verdict.outcome.value().figures.at(name);
}

class EveryScenario : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(EveryScenario, HasNoMorePodsPending) {
  const sim::ScenarioVerdict verdict = sim::test_scenario(GetParam(), {"--max-increase", "pending=0"}, my_extensions());
  ASSERT_TRUE(verdict.difference) << sim::to_text(verdict);
  EXPECT_FALSE(verdict.difference->fails) << sim::to_text(verdict);
}

INSTANTIATE_TEST_SUITE_P(Suite, EveryScenario, testing::ValuesIn(sim::find_scenarios({scenarios})));

TEST(TightFit, FreesNodesThatTheDefaultScoresKeep) {
  const std::filesystem::path file = scenarios / "least-allocated/scenario.yaml";
  EXPECT_LT(figure_of(sim::test_scenario(file, {}, my_extensions()), "cost"),
            figure_of(sim::test_scenario(file), "cost"));
}

TEST(BetterOfTwo, CostsNoMoreThanFirstFit) {
  const auto cost = [](const std::string& packer) {
    return figure_of(
        sim::test_scenario(scenarios / "web-scale-out/scenario.yaml", {"--packer", packer}, my_extensions()),
        "addedHourlyCost");
  };
  EXPECT_LE(cost("better-of-two"), cost("first-fit-decreasing"));
}

}  // namespace
