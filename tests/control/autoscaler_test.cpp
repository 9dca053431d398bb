#include "sim/analysis/predict.hpp"

#include "support/groups.hpp"

namespace test {
namespace {

TEST(ScaleUp, EachExpanderHasItsOwnFavourite) {
  const Objects cluster =
      asg({.name = "snug", .type = "c5.large", .max = 2}) + asg({.name = "many", .type = "m5.large"}) +
      asg({.name = "huge", .type = "r5.4xlarge", .max = 1}) + priorities("{10: [snug], 20: [^ma]}") +
      Objects{deployment("web", 9, "cpu: 1800m, memory: 3Gi")};
  const auto first = [&](const std::string& expander) {
    return growth_of(run(cluster + autoscaler_with("'--expander=" + expander + "'"), {.rounds = 1}));
  };
  EXPECT_THAT(first("least-waste"), ElementsAre(Pair("snug", 2)));
  EXPECT_THAT(first("most-pods"), ElementsAre(Pair("many", 9)));
  EXPECT_THAT(first("least-nodes,most-pods"), ElementsAre(Pair("huge", 1)));
  EXPECT_THAT(first("priority"), ElementsAre(Pair("many", 9)));
}

TEST(ScaleUp, BalancingSharesNodesAmongSimilarGroupsOnly) {
  const Objects cluster = asg({.name = "a"}) + asg({.name = "b", .zones = "us-east-1b"}) +
                          asg({.name = "c", .type = "r5.large"}) +
                          Objects{deployment("web", 4, "cpu: 1500m, memory: 1Gi")};
  EXPECT_THAT(growth_of(run(cluster)), ElementsAre(Pair("a", 4)));
  EXPECT_THAT(growth_of(run(cluster + autoscaler_with("--balance-similar-node-groups"))),
              ElementsAre(Pair("a", 2), Pair("b", 2)));
}

TEST(ScaleUp, FromZeroItTrustsTheNominalSizeAndCorrectsItselfLater) {
  const Objects cluster = asg({}) + Objects{deployment("web", 2, "memory: 4000Mi")};
  EXPECT_THAT(sim::predict(parse(cluster), catalog(), {.rounds = 1}).new_nodes, SizeIs(1));
  EXPECT_THAT(run(cluster).new_nodes, SizeIs(2));
}

TEST(ScaleUp, BacksOffFromAGroupWithoutCapacity) {
  const Objects cluster = asg({.name = "a"}) + asg({.name = "b", .zones = "us-east-1b"}) + Objects{pod("web")};
  EXPECT_THAT(growth_of(run(cluster, without("*/us-east-1a"))), ElementsAre(Pair("b", 1)));
  EXPECT_THAT(reasons_of(run(cluster, without("*/*"))), ElementsAre(Pair("web", "NoCapacity")));
}

TEST(ScaleUp, TheGroupPicksItsEmptiestZoneWhateverTheVolumeNeeds) {
  const sim::Plan plan =
      run(asg({.zones = "us-east-1a, us-east-1b", .max = 2, .nodes = 1}) + disk("data", "us-east-1a") +
          Objects{running("old", "main-1", "cpu: 1500m"), pod("db", "cpu: 1", mounts({"data"}))});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1b on-demand"));
  EXPECT_THAT(plan.pending, SizeIs(1));
}

TEST(ScaleUp, KeepsToTheClustersMaximumAndIgnoresExpendablePods) {
  EXPECT_THAT(
      run(asg({}) + autoscaler_with("--max-nodes-total=2") + Objects{deployment("web", 4, "cpu: 1500m")}).new_nodes,
      SizeIs(2));
  EXPECT_THAT(
      run(asg({}) + Objects{priority_class("filler", -11), pod("filler", "cpu: 1", "priorityClassName: filler")})
          .new_nodes,
      IsEmpty());
}

TEST(ScaleUp, StopsThoughPodsComeBeforeTheOneThatTheyNeed) {
  const sim::Plan plan = run(
      asg({.max = 100}) + Objects{deployment("web", 4, "cpu: 1", affinity("podAffinity", "db", zone_key)), pod("db")});
  EXPECT_THAT(plan.pending, IsEmpty());
  EXPECT_THAT(plan.new_nodes, SizeIs(5));
}

TEST(ScaleUp, ASystemGroupGrowsBesideKarpenterOnlyIfTheAutoscalerRuns) {
  const Objects cluster =
      karpenter() + asg({.name = "system", .tags = {{"label/role", "system"}, {"taint/system", "true:NoSchedule"}}}) +
      Objects{pod("web"), pod("dns", "cpu: 1", "nodeSelector: {role: system}, tolerations: [{operator: Exists}]")};
  EXPECT_THAT(growth_of(run(cluster + autoscaler_with("--v=4"))), ElementsAre(Pair("main", 1), Pair("system", 1)));
  EXPECT_THAT(growth_of(run(cluster, {.autoscaler = sim::Autoscaler::Karpenter})), ElementsAre(Pair("main", 1)));
}

const Objects half_idle = asg({.nodes = 2}) + Objects{running("busy", "main-2", "cpu: 1100m")};

TEST(ScaleDown, DrainsAnUnderusedNodeOnceItsTimerEnds) {
  const Objects cluster = half_idle + Objects{running("web", "main-1", "cpu: 500m")};
  const sim::Consolidation result = shrink(cluster);
  ASSERT_THAT(actions_of(result), ElementsAre("Underutilized main-1"));
  EXPECT_EQ(result.actions[0].after, std::chrono::minutes(10));
  EXPECT_THAT(holds_of(result), ElementsAre(Pair("main-2", "NotUnderutilized")));
  EXPECT_THAT(shrink(cluster + autoscaler_with("--scale-down-utilization-threshold=0.2")).actions, IsEmpty());
  EXPECT_EQ(shrink(cluster + autoscaler_with("--scale-down-unneeded-time=1m")).actions.at(0).after,
            std::chrono::minutes(1));
}

TEST(ScaleDown, StopsAtTheMinimumAndWherePodsHaveNoPlace) {
  EXPECT_THAT(holds_of(shrink(asg({.min = 1, .nodes = 3}))), ElementsAre(Pair("main-3", "NodeGroupMinSizeReached")));
  EXPECT_THAT(holds_of(shrink(half_idle + Objects{running("web", "main-1", "cpu: 950m")})),
              Contains(Pair("main-1", "NoPlaceToMovePods")));
}

TEST(ScaleDown, NamesWhatAPodBlocksItWith) {
  const auto blocker = [](const Objects& more) {
    const sim::Consolidation result = shrink(half_idle + more);
    const auto* kept = sim::detail::find_if(result.kept, [](const auto& each) { return each.node.name == "main-1"; });
    return kept != nullptr ? to_string(kept->blocking) : "removed";
  };
  const auto with = [](std::string manifest, const std::string& metadata) {
    return manifest.insert(manifest.find("name: "), metadata + ", ");
  };
  const std::string safe = "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: ";
  const std::string web = running("web", "main-1", "cpu: 100m");
  const std::string cache = running("web", "main-1", "cpu: 100m", "volumes: [{name: tmp, emptyDir: {}}]");
  EXPECT_EQ(blocker({with(web, safe + "'false'}")}), "NotSafeToEvictAnnotation");
  EXPECT_EQ(blocker({cache}), "LocalStorageRequested");
  EXPECT_EQ(blocker({with(cache, safe + "'true'}")}), "removed");
  EXPECT_EQ(blocker({with(web, "namespace: kube-system")}), "UnmovableKubeSystemPod");
  EXPECT_EQ(blocker({web, disruption_budget("web", 0)}), "NotEnoughPdb");
  EXPECT_EQ(blocker({pod("bare", "cpu: 100m", "nodeName: main-1")}), "NotReplicated");
}

}  // namespace
}  // namespace test
