#include "sim/analysis/compare.hpp"
#include "sim/analysis/what_if.hpp"

#include "support/lifecycle.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

/// Six nodes in one zone, unless `more` of the group says otherwise.
std::string managed_group(const std::string& more = "", const std::string& type = "m5.large") {
  return object("ClusterConfig", "shop, region: us-east-1, version: '1.33'",
                fmt::format("availabilityZones: [us-east-1a], managedNodeGroups: [{{name: main, instanceType: {}, "
                            "minSize: 6, maxSize: 6, {}}}]",
                            type, more));
}

std::string web_budget(const std::string& rule) {
  return object("PodDisruptionBudget", "web", "spec: {selector: {matchLabels: {app: web}}, " + rule + "}");
}

sim::Replay upgraded(const std::string& group, const std::string& budget = "maxUnavailable: 50%") {
  return play({group, deployment("web", 6), web_budget(budget)}, "events: [{at: 5m, upgrade: true}]");
}

TEST(GroupUpdate, ReplacesEveryNodeWithASurgeOfTwoForEachZone) {
  const sim::Replay result = upgraded(managed_group());
  ASSERT_THAT(result.rolls, SizeIs(1));
  EXPECT_EQ(result.rolls[0].nodes, 6);
  EXPECT_EQ(result.rolls[0].left, 0);
  EXPECT_EQ(result.rolls[0].surge, 2);
  EXPECT_EQ(result.figure("nodes"), 6);
  EXPECT_EQ(result.figure("runningPods"), 6);
}

TEST(GroupUpdate, MaxUnavailableRaisesTheSurgeAndShortensTheRoll) {
  const sim::Replay::Roll slow = upgraded(managed_group()).rolls.at(0);
  const sim::Replay::Roll fast = upgraded(managed_group("updateConfig: {maxUnavailablePercentage: 50}")).rolls.at(0);
  EXPECT_EQ(fast.surge, 3);
  EXPECT_LT(fast.ended, slow.ended - 5min);
}

TEST(GroupUpdate, TheMinimalStrategyAddsNoNode) {
  const sim::Replay result = upgraded(managed_group("updateConfig: {maxUnavailable: 1, updateStrategy: MINIMAL}"));
  EXPECT_EQ(result.figure("peakNodes"), 6);
  EXPECT_EQ(result.rolls.at(0).left, 0);
}

TEST(GroupUpdate, FailsAfterFifteenMinutesOnABudgetThatAllowsNoEviction) {
  const sim::Replay result = upgraded(managed_group(), "maxUnavailable: 0");
  EXPECT_THAT(findings_of(result),
              Contains(AllOf(HasSubstr("UpdateFailed Node group main"), HasSubstr("PodEvictionFailure"))));
  EXPECT_THAT(findings_of(result), Contains(AllOf(HasSubstr("DrainBlocked"), HasSubstr("default/web"))));
  EXPECT_EQ(result.rolls.at(0).left, 6);
  EXPECT_EQ(result.figure("evictions"), 0);
  EXPECT_EQ(result.figure("nodes"), 6);
}

TEST(GroupUpdate, AnAppliedTypeReplacesTheNodesAndALabelDoesNot) {
  const auto applied = [](const std::string& group) {
    return play({managed_group(), deployment("web", 6)}, "events: [{at: 5m, apply: " + group + "}]");
  };
  EXPECT_THAT(applied(managed_group("labels: {team: shop}")).rolls, IsEmpty());
  const sim::Replay result = applied(managed_group("", "m6i.large"));
  EXPECT_EQ(result.rolls.at(0).left, 0);
  for (const sim::Node& each : result.final_snapshot->nodes)
    EXPECT_EQ(each.labels.get(sim::detail::label::instance_type).text(), "m6i.large");
}

TEST(Upgrade, LeavesASelfManagedGroupAndSaysSo) {
  const sim::Replay result = play(asg({.min = 2, .nodes = 2}), "events: [{at: 1m, upgrade: true}]");
  EXPECT_EQ(result.figure("nodesRemoved"), 0);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("EKS updates only managed node groups")));
}

TEST(Upgrade, RollsANodePoolAtThePaceOfItsBudget) {
  const auto roll = [](const std::string& nodes) {
    const Objects cluster = karpenter(m5_on_demand, "disruption: {budgets: [{nodes: '" + nodes + "'}]}");
    const std::string web = deployment("web", 6, "cpu: 1", affinity("podAntiAffinity", "web", host_key));
    return play(cluster + Objects{web}, "events: [{at: 5m, upgrade: 'ma*'}]").rolls.at(0);
  };
  const sim::Replay::Roll slow = roll("1");
  const sim::Replay::Roll fast = roll("100%");
  EXPECT_EQ(slow.nodes, 6);
  EXPECT_EQ(slow.left, 0);
  EXPECT_EQ(slow.surge, 1);
  EXPECT_GT(fast.surge, 1);
  EXPECT_LT(fast.ended, slow.ended);
  EXPECT_EQ(roll("0").left, 6);
}

Objects running_group() {
  return asg({.nodes = 2}) +
         Objects{running("web-1", "main-1", "cpu: 1500m"), running("web-2", "main-2", "cpu: 1500m")};
}

TEST(Migration, ADeletedGroupDrainsAndItsPodsMoveToKarpenter) {
  const sim::Replay result = play(running_group() + karpenter(), "events: [{at: 1m, delete: nodegroup/main}]");
  EXPECT_EQ(result.figure("runningPods"), 2);
  EXPECT_EQ(result.rolls.at(0).nodes, 2);
  for (const sim::Node& each : result.final_snapshot->nodes)
    EXPECT_TRUE(each.labels.contains(sim::detail::label::pool));
}

TEST(Migration, AComparisonHandsTheGroupsPodsToKarpenter) {
  const sim::Scenario scenario{.snapshot = parse(running_group()), .duration = 2h};
  const sim::ReplayComparison result = sim::compare_replays({{.name = "karpenter",
                                                              .scenario = scenario,
                                                              .options = {.autoscaler = sim::Autoscaler::Karpenter},
                                                              .catalog = catalog()}});
  const sim::Replay& replay = result.entries.at(0).replay;
  EXPECT_EQ(replay.rolls.at(0).left, 0);
  EXPECT_EQ(replay.figure("runningPods"), 2);
  EXPECT_LE(replay.figure("hourlyCost"), 2 * 0.096);
}

}  // namespace
}  // namespace test
