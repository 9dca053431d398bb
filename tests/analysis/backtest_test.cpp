#include "sim/analysis/backtest.hpp"

#include <nlohmann/json.hpp>

#include "sim/io/record.hpp"
#include "sim/io/write.hpp"

#include "support/timeline.hpp"

namespace test {
namespace {

double observed(const sim::Backtest& result, std::string_view figure) {
  return sim::detail::find_named(result.figures, figure)->observed.value_or(-1);
}

/// A recording of ten minutes, in which a pod comes after one and gets a node of this type 70 seconds later.
std::string recording_with(const std::string& type) {
  const auto at = [](const char* time) { return fmt::format("'2026-01-01T00:{}Z'", time); };
  const std::string seen = fmt::format(
      "spec: {{intervalSeconds: 10, nodes: [{{name: n, labels: {{node.kubernetes.io/instance-type: {}, "
      "topology.kubernetes.io/zone: us-east-1a}}, seenTime: {}, requestTime: {}, launchTime: {}, registrationTime: {}, "
      "readyTime: {}}}], pods: [{{seenTime: {}, creationTime: {}, scheduledTime: {}, readyTime: {}}}]}}",
      type, at("01:10"), at("01:01"), at("01:06"), at("01:50"), at("02:10"), at("01:10"), at("01:00"), at("02:10"),
      at("02:17"));
  const Objects objects =
      karpenter(m5_on_demand) +
      Objects{deployment("web", 0),
              "{apiVersion: provsim/v1, kind: Observations, metadata: {name: recording}, " + seen + "}",
              "{apiVersion: provsim/v1, kind: Scenario, spec: {start: " + at("00:00") + ", duration: 10m, events: [" +
                  scale_at("1m", "web", 1) + "]}}"};
  return fmt::format("---\n{}\n", fmt::join(objects, "\n---\n"));
}

sim::Backtest backtest_of(const std::string& recording) {
  return sim::backtest(sim::parse_scenario({recording}), catalog());
}

TEST(Backtest, TheReplayTakesTheDelaysThatWereObserved) {
  const sim::Backtest result = backtest_of(recording_with("m5.large"));
  EXPECT_EQ(nlohmann::json::parse(sim::to_json(result))["delays"],
            nlohmann::json::parse(R"({"launch": "5s", "registration": "44s", "ready": "20s", "podStart": "7s"})"));
  EXPECT_EQ(observed(result, "pendingPodSeconds"), 70);
  EXPECT_EQ(result.replay.figure("pendingPodSeconds"), 70);
  EXPECT_NEAR(observed(result, "cost"), 0.096 * 534 / 3600, 1e-8);
  EXPECT_NEAR(result.replay.figure("cost"), observed(result, "cost"), 1e-8);
  EXPECT_FALSE(result.first_difference);
}

TEST(Backtest, TheFirstDifferenceNamesWhatEachSideDid) {
  EXPECT_THAT(
      sim::to_text(backtest_of(recording_with("m5.xlarge"))),
      HasSubstr("0:01:06  the cluster launches one m5.xlarge (on-demand), and the replay one m5.large (on-demand)"));
}

// `record --watch` made these beside the closed loop, whose own figures are in NAME.jsonl.
const std::filesystem::path watched = source_dir() / "tests/recorded/closed-loop/watched";

sim::Backtest backtest_watched(const std::string& name) {
  return sim::backtest(sim::read_scenario({watched / (name + ".json")}), sim::read_catalog(watched / "../catalog"));
}

TEST(Backtest, WhatIsObservedIsWhatTheRealControllersDid) {
  for (const std::string name : {"drift", "spot-sold-out"}) {
    const auto real = nlohmann::json::parse(contents_of(watched / (name + ".jsonl")))["summary"];
    for (const sim::Backtest::Figure& figure : backtest_watched(name).figures) {
      const double wanted = real[figure.name];
      // Polls were 20 s apart, so a node that has gone counts a little too long.
      const double slack = figure.name == "peakNodes" ? 1 : figure.name == "cost" ? 0.05 * wanted : 0.02 * wanted;
      EXPECT_NEAR(figure.observed.value_or(-1), wanted, slack) << name << " " << figure.name;
    }
  }
}

TEST(Backtest, ARealRollOfDriftedNodesIsWithinTheRangeAndGivesItsDelays) {
  const sim::Backtest result = backtest_watched("drift");
  EXPECT_THAT(sim::to_text(result),
              AllOf(HasSubstr("10 of 10 observed figures"), HasSubstr("registration: 23s"), HasSubstr("ready: 11s"),
                    HasSubstr("podStart: 2s"), HasSubstr("podStop: 5s")));
  EXPECT_FALSE(result.first_difference);
}

TEST(Backtest, ARealShortageOfSpotIsTheFirstDifference) {
  EXPECT_THAT(sim::to_text(backtest_watched("spot-sold-out")),
              HasSubstr("the replay launches one c6a.2xlarge (spot), and the cluster one c6a.2xlarge (on-demand)"));
}

TEST(Backtest, AnAnonymizedRecordingIsObservedTheSame) {
  const std::string recording = contents_of(watched / "drift.json");
  const sim::Backtest plain = backtest_of(recording);
  for (const sim::Backtest::Figure& figure : backtest_of(sim::anonymized(recording, catalog())).figures)
    EXPECT_EQ(figure.observed, observed(plain, figure.name)) << figure.name;
}

TEST(Backtest, ARecordingOfTheFirstReleaseIsToldWhatItLacks) {
  const sim::Backtest result =
      sim::backtest(sim::read_scenario({source_dir() / "tests/recorded/formats/recording-1.json"}), catalog());
  EXPECT_THAT(result.warnings, Contains(HasSubstr("record it again with `provsim record --watch`")));
  const auto cost = nlohmann::json::parse(sim::to_json(result))["figures"][0];
  EXPECT_TRUE(cost["observed"].is_null());
  EXPECT_GT(cost["simulated"], 0);
}

}  // namespace
}  // namespace test
