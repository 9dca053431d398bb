#include "support/run.hpp"

namespace test {
namespace {

std::string vcpu_quota(const std::string& code, int value) {
  return fmt::format(R"({{"Quotas": [{{"ServiceCode": "ec2", "QuotaCode": "{}", "Value": {}.0}}]}})", code, value);
}

std::string subnets(int free_in_a, int free_in_b) {
  return fmt::format(
      R"({{"Subnets": [{{"SubnetId": "subnet-a", "AvailabilityZone": "us-east-1a", "AvailableIpAddressCount": {}}},
                                      {{"SubnetId": "subnet-b", "AvailabilityZone": "us-east-1b", "AvailableIpAddressCount": {}}}]}})",
      free_in_a, free_in_b);
}

TEST(VcpuQuota, SmallerNodesAreLaunchedUntilItIsUsedUp) {
  const sim::Plan plan = run(karpenter() + Objects{deployment("web", 20), vcpu_quota("L-1216C47A", 10)});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.2xlarge us-east-1a on-demand", "m5.large us-east-1a on-demand"));
  EXPECT_THAT(reasons_of(plan), AllOf(SizeIs(12), Each(Pair(testing::_, "QuotaExceeded"))));
  EXPECT_THAT(plan.pending.front().cause.message, HasSubstr("L-1216C47A"));
}

TEST(VcpuQuota, RunningNodesCountAgainstIt) {
  const std::string full =
      node("n", "8", "node.kubernetes.io/instance-type: c5.2xlarge", "taints: [{key: full, effect: NoSchedule}]");
  EXPECT_THAT(reasons_of(run(karpenter() + Objects{full, pod("web"), vcpu_quota("L-1216C47A", 9)})),
              ElementsAre(Pair("web", "QuotaExceeded")));
}

TEST(VcpuQuota, WhenSpotIsDeniedKarpenterFallsBackToOnDemand) {
  const sim::Plan plan = run(karpenter(m5_only) + Objects{pod("web"), vcpu_quota("L-34B43A08", 0)});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1a on-demand"));
  EXPECT_THAT(plan.unchecked_ceilings, Contains("EC2 vCPU quotas L-1216C47A"));
}

TEST(Subnets, AFullOneSendsTheNodeToAnotherZone) {
  EXPECT_THAT(fleet_of(run(karpenter() + Objects{pod("web"), subnets(0, 100)})),
              ElementsAre("m5.large us-east-1b on-demand"));
  EXPECT_THAT(reasons_of(run(karpenter() + Objects{pod("web"), subnets(0, 0)})),
              ElementsAre(Pair("web", "SubnetFull")));
}

TEST(Subnets, PodsBeyondTheLastAddressNeverStart) {
  for (const sim::Options& options : {sim::Options{}, sim::Options{.rounds = 1}}) {
    const sim::Plan plan = run(karpenter() + Objects{deployment("web", 10, "cpu: 100m"), subnets(5, 0)}, options);
    EXPECT_THAT(nodes_of(plan), SizeIs(4));
    EXPECT_THAT(reasons_of(plan), AllOf(SizeIs(6), Each(Pair(testing::_, "SubnetFull"))));
  }
}

TEST(Subnets, ARunningNodeServesPodsFromItsWarmInterface) {
  const std::string warm = node("n", "4", zone_key + ": us-east-1a, node.kubernetes.io/instance-type: m5.large");
  EXPECT_THAT(nodes_of(run({warm, deployment("web", 12, "cpu: 10m"), subnets(0, 0)})), SizeIs(9));
}

TEST(Ceilings, ThoseThatTheInputsLackAreNamed) {
  const Objects cluster = karpenter() + Objects{pod("web")};
  EXPECT_THAT(run(cluster).unchecked_ceilings,
              ElementsAre("ResourceQuotas", "EC2 vCPU quotas", "free subnet addresses"));
  EXPECT_THAT(run(cluster + Objects{subnets(99, 99), vcpu_quota("L-1216C47A", 99), object("ResourceQuota", "q")})
                  .unchecked_ceilings,
              IsEmpty());
}

Objects with_reservation(int instances, const std::string& capacity_types = "reserved, on-demand") {
  return {
      node_class("capacityReservationSelectorTerms: [{id: cr-1}]"),
      pool("main", m5_only + "," + in("karpenter.sh/capacity-type", capacity_types)),
      fmt::format(
          R"({{"CapacityReservations": [{{"CapacityReservationId": "cr-1", "InstanceType": "m5.xlarge", "AvailabilityZone": "us-east-1b", "AvailableInstanceCount": {}}}]}})",
          instances)};
}

TEST(Reservation, IsUsedBeforeACheaperTypeAndAddsNoCost) {
  const sim::Plan plan = run(with_reservation(1) + Objects{pod("web")});
  EXPECT_THAT(fleet_of(plan), ElementsAre("m5.xlarge us-east-1b reserved"));
  EXPECT_EQ(plan.added_cost.nano_usd, 0);
}

TEST(Reservation, PodsThatCouldUseItWaitADecisionBeforeFallingBack) {
  const Objects cluster = with_reservation(1) + Objects{deployment("web", 5)};
  EXPECT_THAT(reasons_of(run(cluster, {.rounds = 1})), AllOf(SizeIs(2), Each(Pair(testing::_, "NotYetPlanned"))));
  EXPECT_THAT(fleet_of(run(cluster)), ElementsAre("m5.xlarge us-east-1b reserved", "m5.xlarge us-east-1a on-demand"));
}

TEST(Reservation, APoolOfNothingElseStopsWhenItIsUsedUp) {
  const sim::Plan plan = run(with_reservation(2, "reserved") + Objects{deployment("web", 7)});
  EXPECT_THAT(plan.new_nodes, SizeIs(2));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("web-new-7", "NoCapacity")));
}

TEST(Reservation, TheFeatureGateSwitchesItOff) {
  sim::Snapshot snapshot = parse(with_reservation(1) + Objects{pod("web")});
  sim::set_karpenter_flag(snapshot.karpenter, "feature-gates", "ReservedCapacity=false");
  EXPECT_THAT(fleet_of(run(snapshot)), ElementsAre("m5.large us-east-1a on-demand"));
}

}  // namespace
}  // namespace test
