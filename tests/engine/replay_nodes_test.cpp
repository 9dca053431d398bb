#include "support/timeline.hpp"

namespace test {
namespace {

const std::string one_type = in("node.kubernetes.io/instance-type", "m5.large");
const std::string one_spot_type = one_type + "," + in("karpenter.sh/capacity-type", "spot");
const std::string no_scale_in = "disruption: {consolidateAfter: Never}";

Objects web_on(const std::string& requirements, int replicas = 1, const std::string& more = "") {
  return karpenter(requirements, more) + Objects{deployment("web", replicas)};
}

TEST(NodeLife, TakesTheMeasuredTimesAfterABatchOfOneSecond) {
  const sim::Replay result = play(web_on(m5_on_demand), "duration: 5m");
  EXPECT_EQ(times_of(result, Happening::NodeRequested), Times{1});
  EXPECT_EQ(times_of(result, Happening::NodeLaunched), Times{4});
  EXPECT_EQ(times_of(result, Happening::NodeRegistered), Times{27});
  EXPECT_EQ(times_of(result, Happening::NodeReady), Times{38});
  EXPECT_EQ(result.figure("pendingPodSeconds"), 38);
  EXPECT_NEAR(result.figure("cost"), 0.096 * 296 / 3600, 1e-9);
}

TEST(NodeLife, ABatchThatNeverIdlesEndsAfterTenSeconds) {
  std::string events;
  for (int i = 0; i < 24; ++i) events += scale_at(fmt::format("{}ms", 500 * i), "web", i + 1) + ",";
  EXPECT_EQ(
      times_of(play(web_on(m5_on_demand, 0), "duration: 1m, events: [" + events + "]"), Happening::NodeRequested)[0],
      10);
}

TEST(NodeLife, ADelayIsDrawnWithinItsRangeAndByTheSeed) {
  std::set<double> seen;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const std::string spec = "duration: 5m, delays: {launch: {min: 10s, max: 50s}}";
    seen.insert(times_of(play(web_on(m5_on_demand), spec, {.seed = seed}), Happening::NodeLaunched).at(0));
  }
  EXPECT_THAT(seen, AllOf(SizeIs(testing::Gt(3)), Each(AllOf(testing::Ge(11), testing::Le(51)))));
}

TEST(NodeLife, AnEmptyNodeGoesAfterConsolidateAfterAndValidation) {
  const sim::Replay result = play(web_on(m5_on_demand, 1, "disruption: {consolidateAfter: 10m}"),
                                  "events: [" + scale_at("5m", "web", 0) + "]");
  // The wait counts from the end of the pod's grace period, and a drain takes at least five seconds.
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{300 + 30 + 600 + 15 + 5});
}

TEST(NodeLife, ANodeThatGetsAPodDuringValidationStays) {
  const auto removals = [](const std::string& back) {
    return play(web_on(m5_on_demand), fmt::format("delays: {{podStop: 1s}}, events: [{}, {}]", scale_at("5m", "web", 0),
                                                  scale_at(back, "web", 1)))
        .figure("nodesRemoved");
  };
  EXPECT_EQ(removals("5m12s"), 0);
  EXPECT_EQ(removals("5m40s"), 1);
}

TEST(NodeLife, ExpiryDrainsWithoutWaitingForAReplacement) {
  const sim::Replay result =
      play({node_class(), pool("main", m5_on_demand, "", "expireAfter: 1h"), deployment("web", 1)}, "duration: 90m");
  EXPECT_EQ(times_of(result, Happening::PodEvicted), Times{3604});
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{3635});
  EXPECT_EQ(times_of(result, Happening::NodeReady), (Times{38, 3642}));
}

TEST(NodeLife, ADrainEvictsOnlyAsFastAsTheBudgetRecovers) {
  const Objects objects =
      karpenter(m5_on_demand, no_scale_in) +
      Objects{deployment("web", 3, "cpu: 100m"),
              object("PodDisruptionBudget", "web", "spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}")};
  const sim::Replay result = play(objects, "events: [{at: 10m, delete: node/main-new-1}]");
  // The budget recovers at 640 s and 644.7 s. By then Karpenter tries a refused eviction every ten seconds.
  EXPECT_EQ(times_of(result, Happening::PodEvicted), (Times{600, 642.7, 652.7}));
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{683});
}

TEST(NodeLife, AProtectedPodHoldsADrainUntilThePoolsGracePeriodEnds) {
  const auto removed = [](const std::string& more) {
    return times_of(play({node_class(), pool("main", m5_on_demand, "", "expireAfter: 1h," + more), protect(pod("a"))},
                         "duration: 3h"),
                    Happening::NodeRemoved);
  };
  EXPECT_THAT(removed(""), IsEmpty());
  EXPECT_EQ(removed("terminationGracePeriod: 30m"), Times{5404});
}

TEST(NodeLife, ADiskIsDetachedAndAttachedBeforeItsPodStartsElsewhere) {
  const Objects objects{node("a"), node("b"), storage_class(),
                        workload("StatefulSet", "db", "replicas: 1, volumeClaimTemplates: [{metadata: {name: d}}]")};
  const sim::Replay result =
      play(objects, "delays: {volumeAttach: 7s, volumeDetach: 20s}, events: [{at: 100s, delete: node/a}]");
  EXPECT_EQ(times_of(result, Happening::PodRunning), (Times{1 + 7 + 2, 100 + 30 + 20 + 7 + 2}));
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{150});
}

TEST(NodeLife, AChangedPoolReplacesItsNodesAsDrifted) {
  const std::string changed = pool("main", in("karpenter.k8s.aws/instance-family", "c5") + "," + on_demand);
  const sim::Replay result = play(web_on(m5_on_demand), "events: [{at: 10m, apply: " + changed + "}]");
  EXPECT_EQ(result.figure("removedByReason", "Drifted"), 1);
  EXPECT_EQ(result.nodes.back().instance_type, "c5.large");
  EXPECT_EQ(times_of(result, Happening::PodEvicted).at(0), times_of(result, Happening::NodeReady).at(1) + 1);
}

TEST(NodeLife, ABudgetsScheduleHoldsScaleInWhileItIsOn) {
  const std::string quiet = "disruption: {budgets: [{nodes: '0', schedule: '0 0 * * *', duration: 2h}]}";
  const sim::Replay result =
      play(web_on(m5_on_demand, 1, quiet), "duration: 3h, events: [" + scale_at("5m", "web", 0) + "]");
  EXPECT_THAT(times_of(result, Happening::NodeRemoved), ElementsAre(AllOf(testing::Ge(7215), testing::Le(7225))));
}

TEST(Spot, KarpenterLearnsOfAnOutageByFailingAndTriesAgainAfterThreeMinutes) {
  const sim::Replay result = play(web_on(one_spot_type), "events: [{at: 0s, for: 5m, unavailable: spot/*}]");
  EXPECT_EQ(times_of(result, Happening::LaunchFailed), (Times{4, 194}));
  EXPECT_EQ(times_of(result, Happening::NodeLaunched), Times{384});
  EXPECT_THAT(blames_of(result), ElementsAre("NoCapacity: unavailable spot/*"));
}

TEST(Spot, APoolThatMayBuyOnDemandFallsBackToIt) {
  const sim::Replay result = play(web_on(one_type), "duration: 2m, events: [{at: 0s, unavailable: spot/*}]");
  ASSERT_THAT(result.nodes, SizeIs(1));
  EXPECT_EQ(result.nodes[0].capacity_type, "on-demand");
}

TEST(Spot, EveryNodeGoesBackToSpotAfterAnOutage) {
  const Objects objects =
      karpenter(in("node.kubernetes.io/instance-type", "m5.xlarge, m6i.xlarge")) + Objects{deployment("web", 36)};
  const sim::Replay result =
      play(objects, "duration: 3h, events: [{at: 10m, for: 1h, unavailable: spot/*}, {at: 10m, interrupt: spot/*}]");
  EXPECT_EQ(result.figure("removedByReason", "Underutilized"), 12);
}

TEST(Spot, AScaleMakesInterruptionsThatManyTimesAsFrequent) {
  const Objects objects{node_class(), pool("main", one_spot_type, no_scale_in), deployment("web", 20)};
  // A tenth in a month is 0.105 for each node, so 69 in a day at a thousand times that.
  const sim::Replay result = play(objects, "duration: 1d, spot: {interruptions: {monthly: 0.1, scale: 1000}}");
  EXPECT_NEAR(result.figure("interruptions"), 69, 25);
}

TEST(Spot, AFinitePoolRunsOutAndTakesBackItsNewestWhenItShrinks) {
  const std::string pools = "spot: {pools: [{offerings: spot/*, instances: {0s: 2, 30m: 1}}]}";
  const sim::Replay result = play(web_on(one_spot_type, 3), "duration: 1h, " + pools);
  EXPECT_EQ(result.figure("peakNodes"), 2);
  EXPECT_EQ(times_of(result, Happening::NodeDraining, "new-2"), Times{1800});
  EXPECT_EQ(result.figure("pendingPods"), 2);
  EXPECT_THAT(blames_of(result), Each("NoCapacity: pool spot/*"));
}

TEST(Spot, AnInterruptionTakesTheNodeAfterTwoMinutesWhateverIsOnIt) {
  const sim::Replay result =
      play(karpenter(one_spot_type) + Objects{protect(pod("a"))}, "events: [{at: 10m, interrupt: spot/*}]");
  EXPECT_EQ(times_of(result, Happening::PodEvicted), Times{720});
  EXPECT_EQ(result.figure("removedByReason", "Interrupted"), 1);
}

TEST(Spot, InterruptionsComeAtTheirMonthlyRate) {
  const Objects objects{node_class(), pool("main", one_spot_type, no_scale_in, "expireAfter: Never"),
                        deployment("web", 20)};
  // Half in a month is ln 2 for each node, so 166 in a year.
  EXPECT_NEAR(play(objects, "duration: 365d, spot: {interruptions: {monthly: 0.5}}").figure("interruptions"), 166, 40);
}

TEST(Spot, ARunningNodeIsBilledAtEachNewPrice) {
  sim::Scenario scenario{.snapshot = parse(web_on(one_spot_type)), .duration = std::chrono::seconds(7204)};
  scenario.spot.prices = {{{}, "us-east-1a", "m5.large", {10'000'000}},
                          {std::chrono::seconds(3604), "us-east-1a", "m5.large", {30'000'000}}};
  EXPECT_NEAR(sim::replay(scenario, catalog()).figure("cost"), 0.04, 1e-9);
}

TEST(Faults, ADeniedLaunchIsNotCuredByAnotherTypeAndHoldsUpOtherPods) {
  const Objects objects = web_on(m5_only) + Objects{deployment("late", 0)};
  const sim::Replay result =
      play(objects, "duration: 20m, events: [{at: 0s, denyLaunches: true}, " + scale_at("1m", "late", 1) + "]");
  EXPECT_THAT(result.nodes, IsEmpty());
  EXPECT_THAT(blames_of(result), AllOf(SizeIs(2), Each("LaunchDenied: denyLaunches")));
  EXPECT_EQ(times_of(result, Happening::NodeRequested).at(1), 311);
}

TEST(Faults, ANodeThatNeverJoinsIsPaidForFifteenMinutes) {
  const sim::Replay result = play(web_on(m5_on_demand), "events: [{at: 0s, for: 1m, failJoins: true}]");
  EXPECT_NEAR(result.nodes.at(0).cost, 0.096 / 4, 1e-9);
  EXPECT_THAT(blames_of(result), ElementsAre("NodeNeverJoined: failJoins"));
}

TEST(Faults, ALostZoneStrandsTheVolumesInIt) {
  const Objects objects = karpenter() + disk("data", "us-east-1a") +
                          Objects{deployment("db", 1, "cpu: 100m", mounts({"data"})), deployment("web", 1)};
  const sim::Replay result = play(objects, "duration: 1h, events: [{at: 10m, loseZone: us-east-1a}]");
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{690});
  EXPECT_EQ(result.figure("runningPods"), 1);
  ASSERT_THAT(result.pending, SizeIs(1));
  EXPECT_THAT(blames_of(result), Contains("VolumeZoneHasNoCapacity: loseZone us-east-1a"));
}

const sim::Options by_groups{.autoscaler = sim::Autoscaler::ClusterAutoscaler};

TEST(GroupsOverTime, ANodeComesAMinuteAfterTheScanAndGoesTenAfterItIsUnneeded) {
  const sim::Replay result =
      play(asg({}) + Objects{deployment("web", 1)}, "events: [" + scale_at("20m", "web", 0) + "]", by_groups);
  EXPECT_EQ(times_of(result, Happening::NodeRequested), Times{10});
  EXPECT_EQ(times_of(result, Happening::NodeReady), Times{70});
  // A pod counts until its grace period is over, and the node is tainted five seconds before it goes.
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{1200 + 30 + 600 + 5});
}

TEST(GroupsOverTime, BackOffDoublesUpToHalfAnHour) {
  const sim::Replay result =
      play(asg({}) + Objects{deployment("web", 1)}, "duration: 2h, events: [{at: 0s, unavailable: '*/*'}]", by_groups);
  const Times failures = times_of(result, Happening::LaunchFailed);
  Times gaps;
  for (std::size_t i = 1; i < failures.size(); ++i) gaps.push_back(std::floor((failures[i] - failures[i - 1]) / 60));
  EXPECT_EQ(gaps, (Times{5, 10, 20, 30, 30}));
  EXPECT_THAT(blames_of(result), ElementsAre("NoCapacity: unavailable */*"));
}

TEST(GroupsOverTime, AnotherGroupIsTriedWhileOneBacksOff) {
  const Objects objects = asg({}) + asg({.name = "spare", .type = "m5.2xlarge"}) + Objects{deployment("web", 1)};
  const sim::Replay result = play(objects, "duration: 5m, events: [{at: 0s, denyLaunches: main}]", by_groups);
  EXPECT_EQ(result.figure("launchedByType", "m5.2xlarge"), 1);
  EXPECT_THAT(blames_of(result), ElementsAre("LaunchDenied: denyLaunches main"));
}

TEST(GroupsOverTime, AnInstanceThatNeverRegistersIsRemovedAfterFifteenMinutes) {
  const sim::Replay result =
      play(asg({}) + Objects{deployment("web", 1)}, "events: [{at: 0s, for: 5m, failJoins: true}]", by_groups);
  EXPECT_EQ(times_of(result, Happening::NodeRemoved), Times{910});
  EXPECT_EQ(times_of(result, Happening::NodeRequested), (Times{10, 1210}));
}

TEST(GroupsOverTime, AGroupReplacesALostNodeInAnotherZoneWithoutAnAutoscaler) {
  const sim::Replay result = play(asg({.zones = "us-east-1a,us-east-1b", .nodes = 1}),
                                  "events: [{at: 0s, loseZone: us-east-1a}]", {.autoscaler = sim::Autoscaler::None});
  EXPECT_EQ(result.nodes.back().zone, "us-east-1b");
  EXPECT_EQ(result.figure("nodes"), 1);
}

TEST(GroupsOverTime, CreatingAGroupWhoseNodesNeverJoinFailsAfterTwentyMinutes) {
  const std::string config =
      "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: c, region: us-east-1}, "
      "managedNodeGroups: "
      "[{name: batch, instanceType: m5.large, desiredCapacity: 2}]}";
  const auto create = [&](const std::string& more) {
    return play({config}, "events: [{at: 1m, createGroup: batch}," + more + "]");
  };
  EXPECT_EQ(times_of(create(""), Happening::NodeReady), (Times{120, 120}));
  const sim::Replay failed = create("{at: 0s, failJoins: true}");
  EXPECT_EQ(times_of(failed, Happening::NodeRemoved), (Times{1260, 1260}));
  EXPECT_EQ(failed.figure("nodesLaunched"), 2);
}

TEST(Vetting, AnUnknownNameIsRefusedWithTheNearest) {
  const auto error = [](const std::string& spec) { return error_of([&] { play(web_on(m5_only), spec); }); };
  EXPECT_THAT(error("events: [" + scale_at("1h", "wbe", 1) + "]"),
              AllOf(HasSubstr("events[0]"), HasSubstr("the nearest is default/web")));
  EXPECT_THAT(error("events: [{at: 0s, unavailable: spot/us-east1-a}]"), HasSubstr("the nearest is us-east-1a"));
  EXPECT_THAT(error("events: [{at: 0s, interrupt: spot/*/m5.lrage}]"), HasSubstr("the nearest is m5.large"));
  EXPECT_THAT(error("events: [{at: 0s, failJoins: mian}]"), HasSubstr("the nearest is main"));
  EXPECT_THAT(error("expect: {waitsByReason: {NoCapasity: 0}}"), HasSubstr("the nearest is NoCapacity"));
  EXPECT_THAT(error("metrics: [{workload: default/web, values: 1}]"), HasSubstr("no HorizontalPodAutoscaler"));
}

}  // namespace
}  // namespace test
