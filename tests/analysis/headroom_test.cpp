#include "sim/analysis/headroom.hpp"

#include "support/groups.hpp"

namespace test {
namespace {

sim::Headroom room_of(const Objects& objects, const std::vector<sim::Scale>& workloads = {}) {
  return sim::headroom(parse(objects), catalog(), {}, {.workloads = workloads, .up_to = 20});
}

std::vector<std::string> ceilings_of(const sim::Headroom::Limit& limit) {
  return sim::detail::map_to_vector(limit.ceilings, [](const sim::Headroom::Ceiling& each) {
    return fmt::format("{} {}", to_string(each.cause.reason), each.object);
  });
}

std::size_t pending_at(const Objects& objects, double multiple) {
  return run(objects, {.scales = {{.ns = "*", .name = "*", .amount = multiple, .multiply = true}}}).pending.size();
}

const std::string pod_quota = object("ResourceQuota", "cap", "spec: {hard: {pods: 25}}");

TEST(Headroom, ItsMultipleRunsWholeAndATenthMoreDoesNot) {
  for (const Objects& cluster :
       {karpenter(m5_on_demand, "limits: {cpu: 40}") + Objects{deployment("web", 10)},
        karpenter() + Objects{deployment("web", 10), pod_quota},
        asg({.max = 30, .nodes = 1}) + Objects{deployment("web", 7)}, Objects{node("a", "16"), deployment("web", 5)}}) {
    const sim::Headroom result = room_of(cluster);
    EXPECT_GT(result.whole.multiple, 1);
    EXPECT_EQ(result.whole.ceilings.at(0).multiple, result.whole.multiple);
    EXPECT_EQ(pending_at(cluster, result.whole.multiple), 0U);
    EXPECT_GT(pending_at(cluster, result.whole.multiple * 1.1), 0U);
  }
}

TEST(Headroom, ALimitOnNodesIsACeilingThoughOneBatchCanPassIt) {
  const std::string small = m5_on_demand + "," + in("karpenter.k8s.aws/instance-size", "xlarge");
  const sim::Headroom result = room_of(karpenter(small, "limits: {nodes: 5}") + Objects{deployment("web", 3)});
  EXPECT_EQ(result.whole.multiple, 5);  // three pods fit a node
  EXPECT_THAT(ceilings_of(result.whole), ElementsAre("PoolLimitReached NodePool main"));
}

TEST(Headroom, NamesThePodsThatGrowthPreemptsForGood) {
  const Objects cluster{node("a", "8"), priority_class("high", 1000), pod("bare", "cpu: 4", "nodeName: a"),
                        deployment("web", 2, "cpu: 1", "priorityClassName: high")};
  EXPECT_THAT(room_of(cluster).whole.lost_pods, ElementsAre("default/bare"));
}

TEST(Headroom, RefusesToMultiplyNothing) {
  EXPECT_THROW(room_of(karpenter() + Objects{deployment("web", 0)}), sim::InputError);
  EXPECT_THROW(room_of(karpenter()), sim::InputError);
}

TEST(Headroom, SaysWhenThereMayBeMoreCeilings) {
  Objects cluster = karpenter() + Objects{deployment("web", 1)};
  for (int pods = 2; pods < 14; ++pods) {
    EXPECT_EQ(room_of(cluster).whole.is_cut, pods - 2 >= 8);
    cluster.push_back(
        object("ResourceQuota", fmt::format("cap{}", pods), fmt::format("spec: {{hard: {{pods: {}}}}}", pods)));
  }
}

TEST(Headroom, CeilingsComeInTheOrderInWhichTheyAreHit) {
  const Objects account{"{Quotas: [{ServiceCode: ec2, QuotaCode: L-1216C47A, Value: 100}]}"};
  const sim::Headroom result =
      room_of(karpenter(m5_on_demand, "limits: {cpu: 48}") + account + Objects{deployment("web", 10), pod_quota});
  EXPECT_THAT(ceilings_of(result.whole),
              ElementsAre("QuotaExceeded ResourceQuota default/cap", "PoolLimitReached NodePool main",
                          "QuotaExceeded EC2 quota L-1216C47A"));
  EXPECT_THAT(result.whole.multiple, testing::DoubleNear(2.49, 0.011));
}

TEST(Headroom, AGroupsMaximumAndFullSubnetsAreCeilings) {
  EXPECT_THAT(ceilings_of(room_of(asg({.max = 6, .nodes = 1}) + Objects{deployment("web", 2)}).whole),
              ElementsAre("PoolLimitReached NodeGroup main"));
  const Objects subnets{
      "{Subnets: [{SubnetId: subnet-a, AvailabilityZone: us-east-1a, AvailableIpAddressCount: 60}, "
      "{SubnetId: subnet-b, AvailabilityZone: us-east-1b, AvailableIpAddressCount: 60}]}"};
  EXPECT_THAT(ceilings_of(room_of(karpenter() + subnets + Objects{deployment("web", 20, "cpu: 100m")}).whole),
              ElementsAre("SubnetFull the subnets"));
}

TEST(Headroom, WithoutACeilingItSaysHowFarItLooked) {
  const sim::Headroom result = room_of(karpenter() + Objects{deployment("web", 2)});
  EXPECT_EQ(result.whole.multiple, 20);
  EXPECT_THAT(result.whole.ceilings, IsEmpty());
  EXPECT_THAT(sim::to_text(result), HasSubstr("no more were tried"));
}

TEST(Headroom, APodThatNeverRunsCountsOnlyIfItsWorkloadGrows) {
  const Objects cluster = karpenter(m5_on_demand, "limits: {cpu: 40}") +
                          Objects{deployment("web", 10), deployment("huge", 1, "memory: 4Ti")};
  const sim::Headroom all = room_of(cluster);
  EXPECT_EQ(all.whole.multiple, 0);
  EXPECT_THAT(ceilings_of(all.whole), ElementsAre("TooLarge default/huge", "PoolLimitReached NodePool main"));
  const sim::Headroom web = room_of(cluster, {{.ns = "default", .name = "web"}});
  EXPECT_GT(web.whole.multiple, 3);
  EXPECT_EQ(web.pods_pending_in_any_case, 1U);
}

TEST(Headroom, WarnsThatAPodWhichIsPendingNowIsTakenToRun) {
  const std::string stuck = object(
      "Pod", "stuck, uid: u",
      "spec: " + pod_spec("cpu: 1") +
          ", status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}");
  EXPECT_THAT(room_of(karpenter() + Objects{deployment("web", 2), stuck}).warnings, Contains(HasSubstr("Pending now")));
}

TEST(Headroom, ALostZoneTakesItsNodes) {
  const sim::Headroom result =
      room_of({node("a", "12"), node("b", "4", zone_key + ": us-east-1b"), deployment("web", 2)});
  EXPECT_NEAR(result.whole.multiple, 8, 0.08);
  ASSERT_THAT(result.without_zones, SizeIs(2));
  EXPECT_EQ(result.without_zones[0].lost_zone, "us-east-1a");
  EXPECT_NEAR(result.without_zones[0].multiple, 2, 0.02);
  EXPECT_NEAR(result.without_zones[1].multiple, 6, 0.06);
}

}  // namespace
}  // namespace test
