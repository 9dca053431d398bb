// Rules that must hold alike in rounds and on the timed clock, and what only a running clock shows.

#include "support/timeline.hpp"

namespace test {
namespace {

/// Deployment web with two pods on node a and one on node b, which is the youngest.
Objects crowded_and_lone(const std::string& annotations_of_b = "") {
  const auto replica = [](const std::string& name, const std::string& node, int minute, const std::string& notes) {
    return object(
        "Pod",
        fmt::format("web-x-{}, creationTimestamp: {}, annotations: {{{}}}, labels: {{app: web, "
                    "pod-template-hash: x}}, ownerReferences: [{{kind: ReplicaSet, name: web-x, controller: true}}]",
                    name, at_minute(minute), notes),
        fmt::format("spec: {}, status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}",
                    pod_spec("cpu: 1", "nodeName: " + node)));
  };
  return karpenter(m5_on_demand, "disruption: {consolidationPolicy: WhenEmpty}") + owned("a", 4) + owned("b", 2) +
         Objects{deployment("web", 3), replica("1", "a", 1, ""), replica("2", "a", 2, ""),
                 replica("3", "b", 3, annotations_of_b)};
}

TEST(BothClocks, AReplicaSetDeletesAPodThatSharesItsNodeBeforeAYoungerOne) {
  EXPECT_THAT(actions_of(shrink(crowded_and_lone(), scaled("default/web=2"))), IsEmpty());
  const sim::Replay result = play(crowded_and_lone(), "events: [" + scale_at("1s", "web", 2) + "]");
  EXPECT_EQ(times_of(result, Happening::PodRemoved, "web-x-2"), Times{1});
  EXPECT_EQ(result.figure("nodes"), 2);
}

TEST(BothClocks, ALowDeletionCostOutranksASharedNode) {
  const Objects objects = crowded_and_lone("controller.kubernetes.io/pod-deletion-cost: '-5'");
  EXPECT_THAT(actions_of(shrink(objects, scaled("default/web=2"))), ElementsAre("Empty b"));
  EXPECT_EQ(play(objects, "events: [" + scale_at("1s", "web", 2) + "]").figure("removedByReason", "Empty"), 1);
}

TEST(BothClocks, APodMarkedUnschedulableIsBoundToANodeThatHasRoom) {
  const Objects objects = karpenter() + Objects{node("n"), stuck("web")};
  EXPECT_THAT(nodes_of(run(objects)), ElementsAre(Pair("web", "n")));
  EXPECT_EQ(times_of(play(objects, "duration: 1h"), Happening::PodScheduled), Times{0});
}

TEST(BothClocks, DaemonSetPodsCountTowardTheLimitOnPods) {
  const Objects objects{node("a"), node("b"), workload("DaemonSet", "agent", ""), deployment("web", 999'999)};
  const auto names_the_limit = AllOf(HasSubstr("1000001 pods"), HasSubstr("limit is 1000000"));
  EXPECT_THAT(error_of([&] { run(objects); }), names_the_limit);
  EXPECT_THAT(error_of([&] { play(objects, ""); }), names_the_limit);
}

TEST(TimedClock, PodsBindToTheFirstNodeThatIsReady) {
  const Objects objects =
      karpenter() + Objects{deployment("web", 4, "cpu: 1", affinity("podAntiAffinity", "web", host_key))};
  const sim::Replay result = play(objects, "duration: 5m, delays: {registration: {min: 15s, max: 45s}}", {.seed = 2});
  const Times ready = times_of(result, Happening::NodeReady);
  ASSERT_LT(ready.front(), ready.back());
  EXPECT_EQ(times_of(result, Happening::PodScheduled), ready);
}

TEST(TimedClock, ScaleEventsThatMustPassTheLimitAreRefusedBeforeTheyArePlayed) {
  const std::string events = scale_at("1m", "web", 600'000) + "," + scale_at("2m", "api", 600'000);
  EXPECT_THAT(error_of([&] {
                play({deployment("web", 1), deployment("api", 1)}, "events: [" + events + "]");
              }),
              HasSubstr("1200000 pods"));
}

TEST(TimedClock, AGroupThatStartsPastTheLimitOnNodesIsRefused) {
  const Objects group{
      "{AutoScalingGroups: [{AutoScalingGroupName: a, MinSize: 60000, MaxSize: 60000, DesiredCapacity: 60000}]}"};
  EXPECT_THAT(error_of([&] { play(group, ""); }), HasSubstr("the limit is 50000"));
}

TEST(TimedClock, ALoopThatTakesNoTimeIsRefused) {
  const Objects objects{node_class(), pool("main", m5_on_demand, "", "expireAfter: 0s"), deployment("web", 1)};
  EXPECT_THAT(error_of([&] { play(objects, "duration: 1h, delays: {launch: 0, batchIdle: 0, batchMax: 0}"); }),
              HasSubstr("loop that takes next to no time"));
}

}  // namespace
}  // namespace test
