#include "sim/analysis/rehearse.hpp"

#include "support/fleet.hpp"
#include "support/inquiry.hpp"

namespace test {
namespace {

std::map<std::string, sim::FaultOutcome> outcomes_of(const Objects& objects) {
  std::map<std::string, sim::FaultOutcome> outcomes;
  for (const sim::FaultOutcome& each : sim::rehearse(parse(objects), catalog()).faults) outcomes[each.fault] = each;
  return outcomes;
}

std::vector<std::string> risks_in(const Objects& objects) {
  return sim::detail::map_to_vector(
      sim::explain(parse(objects), catalog(), {.advise = sim::Advise::Never}).risks,
      [](const sim::Risk& each) { return fmt::format("{} {}", to_string(each.kind), each.objects.front()); });
}

/// The week before the incident.
Objects healthy(const std::string& requirements = spot_m5) {
  return karpenter(requirements) + owned("a", 4, "a", "spot") + owned("b", 4, "b", "spot") +
         disk("data", "us-east-1a") +
         Objects{running("db-0", "a", "cpu: 1", mounts({"data"})), running("web-1", "b", "cpu: 3500m")};
}

TEST(Rehearse, EachZoneSpotAndFamilyIsLostInTurn) {
  std::map<std::string, std::size_t> pending;
  for (const auto& [fault, outcome] : outcomes_of(healthy())) pending[fault] = outcome.pending_pods;
  EXPECT_THAT(pending,
              UnorderedElementsAre(Pair("*/us-east-1a", 1), Pair("*/us-east-1b", 0), Pair("spot/us-east-1a", 1),
                                   Pair("spot/us-east-1b", 0), Pair("spot/*", 2), Pair("*/*/m5.*", 2)));
}

TEST(Rehearse, WhatCannotComeBackHasACauseAndAFix) {
  const sim::SharedCause cause = outcomes_of(healthy()).at("spot/us-east-1a").causes.at(0);
  EXPECT_EQ(verdict_of(cause), "observed VolumeZoneHasNoCapacity");
  EXPECT_EQ(cause.fixes.at(0).description, "Allow on-demand in NodePool main");
}

TEST(Rehearse, TheExtraCostIsThatOfTheNewNodesLessThatOfTheLost) {
  const sim::FaultOutcome outcome = outcomes_of(healthy(m5_only)).at("spot/us-east-1a");
  EXPECT_EQ(outcome.pending_pods, 0U);
  EXPECT_EQ(std::pair(outcome.lost_nodes, outcome.displaced_pods), std::pair(std::size_t{1}, std::size_t{1}));
  EXPECT_DOUBLE_EQ(outcome.added_cost.usd(), 0.096);
  EXPECT_DOUBLE_EQ(outcome.extra_cost.usd(), 0.096 - 0.4 * 0.192);
}

TEST(Rehearse, PodsThatArePendingAnywayAreCountedApartAndBarePodsAreLost) {
  const sim::Rehearsal result =
      sim::rehearse(parse(healthy() + Objects{pod("big", "cpu: 500"), pod("bare", "", "nodeName: b")}), catalog(), {},
                    {{"*", "us-east-1b"}});
  EXPECT_EQ(result.already_pending, 1U);
  ASSERT_THAT(result.faults, SizeIs(1));
  EXPECT_EQ(result.faults[0].pending_pods, 0U);
  EXPECT_THAT(result.faults[0].lost_pods, ElementsAre("default/bare"));
}

TEST(Rehearse, ASoldOutFamilySparesAnOnDemandNodeThatNothingReplaces) {
  EXPECT_EQ(outcomes_of({node("fixed", "4", "node.kubernetes.io/instance-type: c5.xlarge"), running("web-1", "fixed")})
                .at("*/*/c5.*")
                .lost_nodes,
            0U);
}

std::string controller_on(const std::string& node, const std::string& requests) {
  std::string manifest = running("karpenter-1", node, requests);
  return manifest.replace(manifest.find("image: app"), 10, "image: karpenter/controller");
}

TEST(Rehearse, AnAutoscalerThatLosesItsNodeLaunchesNothingUnlessItFindsAnother) {
  const auto outcome = [](const std::string& requests) {
    return outcomes_of(healthy() + Objects{controller_on("b", requests)}).at("*/us-east-1b");
  };
  EXPECT_EQ(verdict_of(outcome("memory: 13Gi").causes.at(0)), "observed AutoscalerDown");
  EXPECT_EQ(outcome("cpu: 10m").pending_pods, 0U);
}

TEST(Risks, AVolumeInAZoneThatOnlySpotServes) {
  EXPECT_THAT(risks_in(healthy()), ElementsAre("VolumeZoneOnlySpot ReplicaSet default/db-abc"));
  EXPECT_THAT(risks_in(healthy(m5_only)), IsEmpty());
  EXPECT_THAT(risks_in(healthy() + Objects{node("fixed")}), IsEmpty());
}

TEST(Risks, AStorageClassThatBindsAtOnceOrNamesAZoneWithoutNodes) {
  const auto zones = [](const std::string& list) {
    return "allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [" + list +
           "]}]}]";
  };
  EXPECT_THAT(risks_in(karpenter() + Objects{storage_class("")}), ElementsAre("ImmediateBinding StorageClass gp3"));
  EXPECT_THAT(risks_in(karpenter() + Objects{storage_class(zones("us-east-1a"))}), IsEmpty());
  EXPECT_THAT(risks_in(karpenter() + Objects{storage_class(zones("us-east-1c"))}),
              ElementsAre("StorageClassZoneNotAllowed StorageClass gp3"));
}

TEST(Risks, AHardSpreadThatVolumesWillBlock) {
  const auto with_second_in = [](const std::string& zone) {
    return risks_in(karpenter() + owned("a", 4) + owned("b", 4, "b") + disk("one", "us-east-1a") +
                    disk("two", "us-east-1" + zone) +
                    Objects{running("db-0", "a", "", spread("db") + "," + mounts({"one"})),
                            running("db-1", zone, "", spread("db") + "," + mounts({"two"}))});
  };
  EXPECT_THAT(with_second_in("a"), ElementsAre(HasSubstr("SpreadBlockedByVolumes")));
  EXPECT_THAT(with_second_in("b"), IsEmpty());
}

TEST(Risks, AHardSpreadOverAZoneWithoutASubnet) {
  EXPECT_THAT(risks_in(karpenter(m5_on_demand + "," + in(zone_key, "us-east-1a, us-east-1c")) +
                       Objects{deployment("web", 1, "", spread("web"))}),
              ElementsAre("SpreadZoneHasNoSubnet Deployment default/web"));
}

TEST(Risks, MaxPodsAboveTheAddressesUnlessPrefixesAreDelegated) {
  const Objects cluster{node_class("kubelet: {maxPods: 110}"), pool()};
  std::string cni = workload("DaemonSet", "aws-node", "", "");
  cni.replace(cni.find("name: main"), 10, "name: aws-node, env: [{name: ENABLE_PREFIX_DELEGATION, value: 'true'}]");
  EXPECT_THAT(risks_in(cluster), ElementsAre("MaxPodsAboveAddresses EC2NodeClass default"));
  EXPECT_THAT(risks_in(cluster + Objects{cni}), IsEmpty());
  EXPECT_THAT(risks_in({node("n", "2", "node.kubernetes.io/instance-type: m5.large")}),
              ElementsAre("MaxPodsAboveAddresses Node n"));
}

TEST(Risks, APodThatFitsTheEstimateButNotTheRealNode) {
  const auto requesting = [](const std::string& memory) {
    return risks_in(karpenter() +
                    Objects{node("witness", "1930m",
                                 "node.kubernetes.io/instance-type: m5.xlarge, karpenter.k8s.aws/ec2nodeclass: default",
                                 "", "13Gi"),
                            node("roomy", "8", "", "", "64Gi"), running("web-1", "roomy", "memory: " + memory)});
  };
  EXPECT_THAT(requesting("13500Mi"), ElementsAre(HasSubstr("FitsOnlyTheEstimate")));
  EXPECT_THAT(requesting("12Gi"), IsEmpty());
}

TEST(Risks, KarpenterOnANodeOfItsOwn) {
  EXPECT_THAT(risks_in(karpenter() + owned("a", 4) + Objects{controller_on("a", "")}),
              ElementsAre(HasSubstr("AutoscalerOnItsOwnNodes")));
  EXPECT_THAT(risks_in(karpenter() + Objects{node("system"), controller_on("system", "")}), IsEmpty());
}

}  // namespace
}  // namespace test
