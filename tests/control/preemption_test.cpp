#include "support/run.hpp"

namespace test {
namespace {

const std::string urgent = "priorityClassName: urgent";

std::vector<std::string> victims_of(const Objects& objects, const std::string& requests = "cpu: 2") {
  const sim::Plan plan = run(objects + Objects{priority_class("urgent", 1000), pod("vip", requests, urgent)});
  return sim::detail::map_to_vector(
      plan.evictions, [](const sim::Eviction& each) { return each.pod.name.substr(each.pod.name.find('/') + 1); });
}

TEST(Preemption, SparesAsManyPodsAsItCanTheImportantFirst) {
  EXPECT_THAT(victims_of({node("n"), running("low", "n", "cpu: 2", "priority: 1"),
                          running("mid", "n", "cpu: 2", "priority: 5")}),
              ElementsAre("low"));
}

TEST(Preemption, NeverTakesAPodOfEqualPriority) {
  EXPECT_THAT(victims_of({node("n"), running("peer", "n", "cpu: 4", "priority: 1000")}), IsEmpty());
}

TEST(Preemption, TakesNoPodIfThatWouldNotMakeRoom) {
  EXPECT_THAT(victims_of({node("n"), running("low", "n", "cpu: 4")}, "cpu: 5"), IsEmpty());
}

TEST(Preemption, PicksTheNodeWhoseVictimsMatterLeastThenTheFewestThenTheYoungest) {
  const Objects nodes{node("a", "2"), node("b", "2")};
  EXPECT_THAT(victims_of(nodes + Objects{running("x", "a", "cpu: 2", "priority: 5"), running("y", "b", "cpu: 1"),
                                         running("z", "b", "cpu: 1")}),
              UnorderedElementsAre("y", "z"));
  EXPECT_THAT(victims_of(nodes + Objects{running("x", "a", "cpu: 1"), running("y", "a", "cpu: 1"),
                                         running("z", "b", "cpu: 2")}),
              ElementsAre("z"));
  EXPECT_THAT(victims_of(nodes + Objects{running("old", "a", "cpu: 2"),
                                         running("young", "b", "cpu: 2", "", "2026-02-01T00:00:00Z")}),
              ElementsAre("young"));
}

TEST(Preemption, AvoidsBreakingABudgetButWillIfItMust) {
  const std::string budget =
      object("PodDisruptionBudget", "b", "spec: {minAvailable: 1, selector: {matchLabels: {app: kept}}}");
  const Objects one{budget, node("a", "2"), running("kept", "a", "cpu: 2")};
  EXPECT_THAT(victims_of(one), ElementsAre("kept"));
  const Objects two =
      one + Objects{node("b", "2"), running("other", "b", "cpu: 2", "priority: 5, preemptionPolicy: Never")};
  EXPECT_THAT(victims_of(two), ElementsAre("other"));
}

TEST(Preemption, RemovesAPodThatRepelsThoughThereIsRoom) {
  EXPECT_THAT(victims_of({node("n"), running("hermit", "n", "cpu: 1", affinity("podAntiAffinity", "vip", host_key))}),
              ElementsAre("hermit"));
}

TEST(Preemption, APolicyOfNeverWaitsInstead) {
  const sim::Plan plan = run({node("n"), running("low", "n", "cpu: 4"),
                              priority_class("urgent", 1000, "preemptionPolicy: Never"), pod("vip", "cpu: 1", urgent)});
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("vip", "NoCapacity")));
}

TEST(Preemption, TheVictimsReplacementGetsTheNewNode) {
  const sim::Plan plan = run(karpenter() + Objects{node("n"), running("low", "n", "cpu: 4"),
                                                   priority_class("urgent", 1000), pod("vip", "cpu: 1", urgent)});
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("low", "main-new-1"), Pair("vip", "n")));
  EXPECT_EQ(plan.evictions.at(0).preempted_by, "default/vip");
}

TEST(Preemption, ANominatedPodTakesItsNodeAndNoneIsLaunched) {
  const std::string victim = object("Pod", "victim, uid: v, deletionTimestamp: '2026-01-01T00:00:00Z'",
                                    "spec: " + pod_spec("cpu: 4", "nodeName: n"));
  const std::string nominee =
      object("Pod", "vip, uid: w",
             "spec: " + pod_spec("cpu: 4", "priority: 9") +
                 ", status: {nominatedNodeName: n, conditions: [{type: PodScheduled, reason: Unschedulable}]}");
  EXPECT_THAT(nodes_of(run(karpenter() + Objects{node("n"), victim, nominee})), ElementsAre(Pair("vip", "n")));
}

}  // namespace
}  // namespace test
