#include "sim/analysis/predict.hpp"

#include "support/run.hpp"

namespace test {
namespace {

/// `run` puts each plan through the checker. This packer has no rival in Karpenter, so what is tested is its own plan.
sim::Plan packed(const Objects& objects, sim::Options options = {}) {
  options.packer = sim::packing::Registry::built_in()["local-search"];
  options.budget.effort = 2;
  return run(objects, options);
}

std::map<std::string, int> pods_by_zone(const sim::Plan& plan, const std::string& workload) {
  std::map<std::string, int> counts;
  for (const sim::NewNode& each : plan.new_nodes) {
    for (const sim::PodRef& ref : each.pods) counts[each.zone] += ref.workload == "default/" + workload ? 1 : 0;
  }
  std::erase_if(counts, [](const auto& each) { return each.second == 0; });
  return counts;
}

const std::string cmr = in("karpenter.k8s.aws/instance-family", "c5, m5, r5") + "," + on_demand;

TEST(Packer, BuysSmallNodesWhereKarpenterRoundsUpToALargeOne) {
  const Objects objects = karpenter() + Objects{deployment("web", 9, "cpu: 1800m")};
  EXPECT_THAT(fleet_of(run(objects)), ElementsAre(HasSubstr("m5.8xlarge")));
  const sim::Plan plan = packed(objects);
  EXPECT_EQ(plan.added_cost.nano_usd, 9 * 96'000'000);
  EXPECT_EQ(plan.lower_bound, plan.added_cost);
  EXPECT_EQ(plan.packer, "local-search");
}

TEST(Packer, LeavesRoomForDaemonSetsOnlyWhereTheyRun) {
  const Objects objects =
      karpenter(in("node.kubernetes.io/instance-type", "m5.large, m5a.large") + "," + on_demand) +
      Objects{pod("web", "cpu: 1500m"),
              workload("DaemonSet", "agent", "", "cpu: 1", "nodeSelector: {karpenter.k8s.aws/instance-family: m5a}")};
  EXPECT_THAT(fleet_of(packed(objects)), ElementsAre(HasSubstr("m5.large")));
}

TEST(Packer, SpreadsOverEveryZoneThatCanBeLaunchedAndCountsRunningPods) {
  const Objects objects =
      karpenter() + Objects{node("old", "2"), running("web-a", "old"), running("web-b", "old"), deployment("web", 0)} +
      Objects{pod("web-1", "cpu: 1", spread("web")), pod("web-2", "cpu: 1", spread("web")),
              pod("web-3", "cpu: 1", spread("web"))};
  const sim::Plan plan = packed(objects);
  EXPECT_THAT(plan.pending, IsEmpty());
  EXPECT_EQ(plan.rounds, 1);
  EXPECT_THAT(pods_by_zone(packed(karpenter() + Objects{deployment("web", 8, "cpu: 1", spread("web"))}), "web"),
              ElementsAre(Pair("us-east-1a", 4), Pair("us-east-1b", 4)));
}

TEST(Packer, BuysNoRoomForPodsThatAFullZoneHoldsBack) {
  const sim::Plan plan = packed(karpenter() + Objects{node("old", "1"), deployment("web", 20, "cpu: 1", spread("web"))},
                                without("*/us-east-1a"));
  EXPECT_THAT(pods_by_zone(plan, "web"), ElementsAre(Pair("us-east-1b", 2)));
  EXPECT_THAT(plan.pending, SizeIs(17));
}

TEST(Packer, KeepsApartPodsWithAntiAffinityHostSpreadOrTheSamePort) {
  const std::string port = "containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]";
  for (const std::string& rule : {affinity("podAntiAffinity", "web", host_key), spread("web", host_key), port}) {
    const sim::Plan plan = packed(karpenter() + Objects{deployment("web", 4, "cpu: 10m", rule)});
    EXPECT_THAT(plan.new_nodes, SizeIs(4)) << rule;
    EXPECT_EQ(plan.rounds, 1) << rule;
  }
}

TEST(Packer, GivesPodsThatRepelEachOtherFromAZoneOneEach) {
  const sim::Plan plan =
      packed(karpenter() + Objects{deployment("web", 3, "cpu: 1", affinity("podAntiAffinity", "web", zone_key))});
  EXPECT_THAT(pods_by_zone(plan, "web"), ElementsAre(Pair("us-east-1a", 1), Pair("us-east-1b", 1)));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair(testing::_, "AffinityCannotBeMet")));
}

TEST(Packer, LeavesAPodItsOnlyZoneThoughOthersThatRepelItComeFirst) {
  for (const std::string zone : {"us-east-1a", "us-east-1b"}) {
    const sim::Plan plan = packed(
        karpenter() + Objects{deployment("batch", 6, "cpu: 3", affinity("podAntiAffinity", "db", zone_key)),
                              deployment("db", 3, "cpu: 1", fmt::format("nodeSelector: {{{}: {}}}", zone_key, zone))});
    EXPECT_THAT(pods_by_zone(plan, "db"), ElementsAre(Pair(zone, 3)));
    EXPECT_THAT(plan.pending, SizeIs(0));
  }
}

TEST(Packer, PlansAPodTogetherWithTheOneWhoseNodeOrZoneItWants) {
  for (const std::string& key : {host_key, zone_key}) {
    const sim::Plan plan = packed(
        karpenter() + Objects{deployment("cache", 2, "cpu: 1800m", "nodeSelector: {" + zone_key + ": us-east-1b}"),
                              deployment("web", 5, "cpu: 1800m", affinity("podAffinity", "cache", key))});
    EXPECT_THAT(pods_by_zone(plan, "web"), ElementsAre(Pair("us-east-1b", 5))) << key;
    EXPECT_EQ(plan.rounds, 1) << key;
  }
}

TEST(Packer, PutsPodsThatWantEachOthersNodeOnOne) {
  const sim::Plan plan =
      packed(karpenter() + Objects{deployment("web", 5, "cpu: 1800m", affinity("podAffinity", "web", host_key))});
  EXPECT_THAT(fleet_of(plan), ElementsAre(HasSubstr("m5.4xlarge")));
  EXPECT_THAT(plan.pending, IsEmpty());
}

TEST(Packer, BestChoosesTheZoneOfPodsThatWantEachOthersWhileItPacks) {
  const Objects objects =
      karpenter() + Objects{pod("db", "cpu: 1", "nodeSelector: {" + zone_key + ": us-east-1b}"),
                            deployment("web", 2, "cpu: 100m", affinity("podAffinity", "web", zone_key))};
  const sim::Plan plan = run(objects, {.packer = sim::packing::Registry::built_in()["best"], .budget = {.effort = 2}});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1b on-demand"));
  EXPECT_EQ(plan.packer, "best");
}

TEST(Packer, UsesAllOfTheSkewThatASpreadAllows) {
  std::string rule = spread("web");
  rule.replace(rule.find('1'), 1, "2");
  // Three pods fill an m5.large, so four and four would need four of them.
  EXPECT_THAT(pods_by_zone(packed(karpenter(on_demand + "," + in("node.kubernetes.io/instance-type", "m5.large")) +
                                  Objects{pod("db", "cpu: 600m", "nodeSelector: {" + zone_key + ": us-east-1a}"),
                                          deployment("web", 8, "cpu: 600m", rule)}),
                           "web"),
              ElementsAre(Pair("us-east-1a", 5), Pair("us-east-1b", 3)));
}

TEST(Packer, FollowsAVolumeToItsZoneAndAvoidsUnavailableSpot) {
  const std::string both = m5_only + "," + in("karpenter.sh/capacity-type", "spot, on-demand");
  const sim::Plan plan =
      packed(karpenter(both) + disk("data", "us-east-1b") + Objects{pod("db", "cpu: 1", mounts({"data"}))},
             without("spot/us-east-1b"));
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1b on-demand"));
}

TEST(Packer, SeesTheReplicasOfAStatefulSetComing) {
  const Objects objects =
      karpenter() +
      Objects{storage_class(), workload("StatefulSet", "db",
                                        "replicas: 3, volumeClaimTemplates: [{metadata: {name: d}}]", "cpu: 1200m")};
  EXPECT_THAT(run(objects).new_nodes, SizeIs(3));
  EXPECT_THAT(fleet_of(packed(objects)), ElementsAre(HasSubstr("m5.xlarge")));
}

TEST(Packer, KeepsAPoolsLimitAndLeavesTheRestTheirRootCause) {
  const sim::Plan plan = packed(karpenter(m5_on_demand, "limits: {cpu: 8}") + Objects{deployment("web", 9)});
  EXPECT_THAT(fleet_of(plan), ElementsAre(HasSubstr("m5.2xlarge")));
  EXPECT_THAT(reasons_of(plan), AllOf(SizeIs(2), Each(Pair(testing::_, "PoolLimitReached"))));
}

TEST(Packer, ChoosesALabelThatThePoolLeavesOpenAndHeedsItsTaints) {
  const Objects objects{node_class(), pool("main", m5_on_demand + "," + in("team", "red, blue")),
                        pool("cheap", in("karpenter.sh/capacity-type", "spot") + "," + m5_only, "",
                             "taints: [{key: spot, effect: NoSchedule}]"),
                        pod("a", "cpu: 100m", "nodeSelector: {team: blue}"), pod("b", "cpu: 100m")};
  const sim::Plan plan = packed(objects);
  ASSERT_THAT(plan.new_nodes, SizeIs(1));
  EXPECT_THAT(plan.new_nodes[0].chosen_labels, ElementsAre(Pair("team", "blue")));
}

TEST(Packer, WarnsOfWhatItDoesNotWeigh) {
  const std::string soft =
      "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
      "{matchExpressions: [" +
      in(zone_key, "us-east-1b") + "]}}]}}";
  EXPECT_THAT(
      packed(karpenter() + Objects{pool("first", m5_on_demand, "weight: 5"), pod("a", "cpu: 1", soft)}).warnings,
      AllOf(Contains(HasSubstr("does not follow preferred")), Contains(HasSubstr("weight"))));
  EXPECT_THAT(packed({node("old"), pod("a")}).warnings, Contains(HasSubstr("a packer changes nothing")));
}

TEST(Packer, BestGivesWayToKarpenterWhereThatPlacesMore) {
  // The packer serves the one pod that repels the others first, and so spends the only zone on it.
  const Objects objects = karpenter(m5_on_demand + "," + in(zone_key, "us-east-1a")) +
                          Objects{deployment("api", 3, "cpu: 2"),
                                  deployment("hermit", 1, "cpu: 1", affinity("podAntiAffinity", "api", zone_key))};
  EXPECT_THAT(packed(objects).pending, SizeIs(3));
  const sim::Plan plan = run(objects, {.packer = sim::packing::Registry::built_in()["best"], .budget = {.effort = 2}});
  EXPECT_THAT(plan.pending, SizeIs(1));
  EXPECT_EQ(plan.packer, std::nullopt);
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("worse than Karpenter's own")));
}

TEST(ExportedProblem, PacksToTheCostOfThePlanAndSaysWhatItLeavesOut) {
  const Objects objects = karpenter(cmr) + Objects{deployment("web", 6, "cpu: 1", spread("web")),
                                                   deployment("db", 2, "memory: 12Gi"), pod("huge", "cpu: 999")};
  const sim::ExportedProblem exported = sim::export_problem(parse(objects), catalog());
  EXPECT_THAT(sim::detail::map_to_vector(exported.problem.items, &sim::packing::Item::name),
              ElementsAre("default/db", "default/web"));
  EXPECT_EQ(sim::packing::pack(exported.problem, "local-search", {.effort = 2}).cost,
            packed(objects).added_cost.nano_usd);
  EXPECT_THAT(exported.warnings, ElementsAre(HasSubstr("leaves out 1 pod")));
}

}  // namespace
}  // namespace test
