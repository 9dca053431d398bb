#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

const std::string m5_large = in("node.kubernetes.io/instance-type", "m5.large") + "," + on_demand;

/// A cordoned m5.large of the pool, which shows what such a node really has. Karpenter estimates 7577Mi and 6903Mi.
std::string witness(const std::string& capacity, const std::string& allocatable) {
  return object(
      "Node", "old, labels: {node.kubernetes.io/instance-type: m5.large, karpenter.k8s.aws/ec2nodeclass: default}",
      fmt::format(
          "spec: {{unschedulable: true, taints: [{{key: node.kubernetes.io/unschedulable, effect: NoSchedule}}]}}, "
          "status: {{capacity: {{cpu: 2, pods: 29, memory: {}}}, allocatable: {{cpu: 1930m, pods: 29, memory: {}}}}}",
          capacity, allocatable));
}

std::string claim(const std::string& name, const std::string& metadata = "") {
  return object(
      "NodeClaim",
      fmt::format("{}, labels: {{karpenter.sh/nodepool: main, {}: us-east-1a}}, {}", name, zone_key, metadata),
      fmt::format("spec: {{startupTaints: [{{key: cni, effect: NoSchedule}}]}}, status: {{providerID: {}, allocatable: "
                  "{{cpu: 4, pods: 9}}}}",
                  name));
}

TEST(Engine, DoesNothingToAClusterAtRest) {
  const sim::Plan plan = run(karpenter() + Objects{node("n"), running("web", "n")});
  EXPECT_EQ(plan.rounds, 0);
  EXPECT_THAT(plan.new_nodes, IsEmpty());
}

TEST(Engine, TheSchedulerMayBindOtherwiseThanPlannedAndCostASecondRound) {
  // Karpenter packs by size. kube-scheduler goes by age, and spreads the small pods over both nodes first.
  const Objects cluster =
      karpenter(m5_large) + Objects{deployment("small", 2, "cpu: 900m"), deployment("vast", 1, "cpu: 1900m")};
  EXPECT_THAT(run(cluster, {.rounds = 1}).new_nodes, SizeIs(2));
  const sim::Plan plan = run(cluster);
  ASSERT_THAT(plan.new_nodes, SizeIs(3));
  EXPECT_EQ(plan.new_nodes.back().round, 2);
  EXPECT_EQ(nodes_of(plan).at("vast-new-1"), "main-new-3");
}

TEST(Engine, ZoneAntiAffinityTakesARoundForEachPod) {
  const sim::Plan plan =
      run(karpenter() + Objects{deployment("db", 3, "cpu: 1", affinity("podAntiAffinity", "db", zone_key))});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1a on-demand", "m5.large us-east-1b on-demand"));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("db-new-3", "AffinityCannotBeMet")));
}

TEST(Engine, KarpenterOverlooksAttachLimitsOnNewNodes) {
  const std::string set = workload(
      "StatefulSet", "db", "replicas: 27, podManagementPolicy: Parallel, volumeClaimTemplates: [{metadata: {name: d}}]",
      "cpu: 10m");
  const sim::Plan plan = run(karpenter(m5_large) + Objects{storage_class(), set});
  ASSERT_THAT(plan.new_nodes, SizeIs(2));
  EXPECT_THAT(plan.new_nodes[0].pods, SizeIs(25));
}

TEST(Engine, ANodeHasWhatRunningNodesOfItsTypeHave) {
  const sim::NewNode launched =
      run(karpenter(m5_large) + Objects{witness("7700Mi", "7026Mi"), pod("web")}).new_nodes.at(0);
  EXPECT_EQ(launched.estimated_allocatable.at("memory"), std::int64_t{6903} << 20);
  EXPECT_EQ(launched.allocatable.at("memory"), std::int64_t{7026} << 20);
}

TEST(Engine, KarpenterLearnsATypesRealMemoryAndMovesOn) {
  const sim::Plan plan = run(karpenter() + Objects{witness("7400Mi", "6726Mi"), pod("big", "memory: 6800Mi")});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1a on-demand", "m5.xlarge us-east-1a on-demand"));
  EXPECT_EQ(plan.loop, std::nullopt);
}

TEST(Engine, AReservationThatKarpenterCannotSeeIsALoop) {
  const sim::Plan plan = run(karpenter() + Objects{witness("7577Mi", "6000Mi"), pod("big", "memory: 6800Mi")});
  EXPECT_THAT(plan.new_nodes, SizeIs(1));
  EXPECT_THAT(plan.loop.value_or(""),
              AllOf(HasSubstr("launches a m5.large from NodePool main for default/big"),
                    HasSubstr("estimates 6903Mi allocatable, where running nodes of the type have 6000Mi")));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("big", "ControllersDisagree")));
  EXPECT_THAT(sim::to_text(plan), HasSubstr("never settles"));
}

TEST(Engine, ALoopEndsEvenIfChanceKeepsVaryingIt) {
  const Objects cluster = karpenter(m5_large) +
                          Objects{witness("7577Mi", "6000Mi"), deployment("big", 20, "memory: 6800Mi", spread("big"))};
  const sim::Plan plan = run(cluster, {.seed = 1});
  EXPECT_NE(plan.loop, std::nullopt);
  EXPECT_THAT(plan.pending, SizeIs(20));
}

TEST(Engine, AnEditedClassDoesNotInheritItsOldNodesSettings) {
  const sim::Plan plan = run(karpenter(m5_large) +
                             Objects{witness("7577Mi", "6000Mi"), pod("web"), node_class("kubelet: {maxPods: 110}")});
  EXPECT_EQ(plan.new_nodes.at(0).allocatable.at("pods"), 110);
}

TEST(Engine, ANodeInFlightIsWaitedForRatherThanLaunchedAgain) {
  const sim::Plan plan = run(karpenter() + Objects{claim("starting"), pod("web")});
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("web", "starting")));
}

TEST(Engine, PodsOfANodeThatIsBeingDeletedGetAnother) {
  const std::string leaving = node("n", "4", "karpenter.sh/initialized: 'true', karpenter.sh/registered: 'true'");
  const sim::Plan plan =
      run(karpenter() + Objects{leaving, claim("n", "deletionTimestamp: '2026-01-01T00:00:00Z'"), running("web", "n")});
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("web", "main-new-1")));
  EXPECT_EQ(plan.evictions.at(0).preempted_by, "");
}

TEST(Engine, AMarkedPodGoesStraightToTheAutoscaler) {
  const Objects cluster =
      karpenter() +
      Objects{node("a", "2"), node("b", "64"),
              object("Pod", "p",
                     "spec: " + pod_spec("cpu: 1") +
                         ", status: {phase: Pending, conditions: [{type: PodScheduled, reason: Unschedulable}]}")};
  EXPECT_THAT(nodes_of(run(cluster, {.rounds = 1})), ElementsAre(Pair("p", "a")));
  EXPECT_THAT(nodes_of(run(cluster)), ElementsAre(Pair("p", "b")));
}

TEST(Engine, ASeedChangesOnlyTiesAndIsRepeatable) {
  const Objects cluster = karpenter() + Objects{pod("web", "cpu: 1", spread("web"))};
  std::set<std::string> zones;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const sim::Plan plan = run(cluster, {.seed = seed});
    EXPECT_EQ(sim::to_json(plan), sim::to_json(run(cluster, {.seed = seed})));
    zones.insert(fleet_of(plan).at(0));
  }
  EXPECT_THAT(zones, ElementsAre("m5.large us-east-1a on-demand", "m5.large us-east-1b on-demand"));
}

TEST(Engine, SpotComesWithARangeOfPricesAndOnDemandDoesNot) {
  const sim::Plan spot = run(karpenter(m5_only) + Objects{pod("web")});
  EXPECT_EQ(spot.added_cost.usd(), 0.0384);
  EXPECT_EQ(spot.highest_added_cost.usd(), 0.0768);
  EXPECT_THAT(spot.new_nodes.at(0).alternatives, ElementsAre("m5.xlarge"));
  const sim::Plan fixed = run(karpenter() + Objects{pod("web")});
  EXPECT_EQ(fixed.highest_added_cost, fixed.added_cost);
  EXPECT_EQ(fixed.lower_bound, fixed.added_cost);
}

TEST(Engine, OnlyTypesThatHaveAnImageAreLaunched) {
  const std::string x86_image =
      object("EC2NodeClass", "default",
             "spec: {amiFamily: AL2023, amiSelectorTerms: [{id: ami-1}]}, status: {amis: [{id: ami-1, requirements: [" +
                 in("kubernetes.io/arch", "amd64") + "]}]}");
  const sim::Plan plan = run({x86_image, pool("main", in("karpenter.k8s.aws/instance-family", "m5, m6g")), pod("web")});
  EXPECT_EQ(plan.new_nodes.at(0).instance_type, "m5.large");
}

}  // namespace
}  // namespace test
