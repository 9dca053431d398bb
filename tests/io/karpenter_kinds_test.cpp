#include "support/run.hpp"

namespace test {
namespace {

using std::chrono::seconds;

std::string provisioner(const std::string& more) {
  return object("Provisioner", "main",
                "apiVersion: karpenter.sh/v1alpha5, spec: {providerRef: {name: default}, " + more + "}");
}
const std::string node_template =
    object("AWSNodeTemplate", "default", "spec: {}, status: {subnets: [{id: s, zone: us-east-1a}]}");

TEST(OlderKinds, AllThreeVersionsGiveTheSameFleet) {
  const std::string web = deployment("web", 12, "cpu: 10m");
  const std::string beta = object("NodePool", "main",
                                  "apiVersion: karpenter.sh/v1beta1, spec: {template: {spec: {nodeClassRef: {name: "
                                  "default}, kubelet: {maxPods: 5}, requirements: [" +
                                      m5_on_demand + "]}}}");
  const auto current = fleet_of(run({node_class("kubelet: {maxPods: 5}"), pool(), web}));
  EXPECT_THAT(current, SizeIs(3));
  EXPECT_EQ(fleet_of(run({node_class(), beta, web})), current);
  EXPECT_EQ(fleet_of(run({node_template,
                          provisioner("kubeletConfiguration: {maxPods: 5}, requirements: [" + m5_only + "]"), web})),
            current);
}

TEST(OlderKinds, BetaDisruptionSettingsGetTheirNewNames) {
  const sim::Snapshot snapshot =
      parse({object("NodePool", "main",
                    "apiVersion: karpenter.sh/v1beta1, spec: {template: {spec: {nodeClassRef: {name: c}}}, disruption: "
                    "{consolidationPolicy: WhenUnderutilized, expireAfter: Never}}")});
  EXPECT_EQ(snapshot.pools.at(0).consolidation, sim::ConsolidationPolicy::WhenEmptyOrUnderutilized);
  EXPECT_EQ(snapshot.pools.at(0).expire_after, std::nullopt);
  EXPECT_THAT(snapshot.warnings, Contains(HasSubstr("v1beta1 objects are for an older Karpenter")));
}

TEST(OlderKinds, AProvisionersTimersBecomeAPolicy) {
  const sim::NodePool when_empty =
      parse({provisioner("ttlSecondsAfterEmpty: 30, ttlSecondsUntilExpired: 600")}).pools.at(0);
  EXPECT_EQ(when_empty.consolidation, sim::ConsolidationPolicy::WhenEmpty);
  EXPECT_EQ(when_empty.consolidate_after, seconds(30));
  EXPECT_EQ(when_empty.expire_after, seconds(600));
  EXPECT_EQ(parse({provisioner("consolidation: {enabled: true}")}).pools.at(0).consolidation,
            sim::ConsolidationPolicy::WhenEmptyOrUnderutilized);
  EXPECT_EQ(parse({provisioner("")}).pools.at(0).consolidate_after, std::nullopt);
}

TEST(OlderKinds, AProvisionerDefaultsToOnDemandX86AndIsSelectedByItsOwnLabel) {
  const sim::Plan plan = run(
      {node_template, provisioner(""), pod("web", "cpu: 1", "nodeSelector: {karpenter.sh/provisioner-name: main}")});
  EXPECT_THAT(fleet_of(plan), ElementsAre("c6a.large us-east-1a on-demand"));
}

TEST(OlderKinds, AMachineIsANodeInFlightAndCountsAgainstTheLimits) {
  const std::string machine = object("Machine", "m, labels: {karpenter.sh/provisioner-name: main}",
                                     "status: {providerID: i-1, capacity: {cpu: 2, pods: 9}}");
  const std::string ready = object("Machine", "m, labels: {karpenter.sh/provisioner-name: main}",
                                   "status: {providerID: i-1, capacity: {cpu: 2}, allocatable: {cpu: 1, pods: 9}}");
  EXPECT_THAT(nodes_of(run({node_template, provisioner(""), ready, pod("web")})), ElementsAre(Pair("web", "m")));
  EXPECT_THAT(reasons_of(run({node_template, provisioner("limits: {resources: {cpu: 3}}"), machine, pod("web")})),
              ElementsAre(Pair("web", "PoolLimitReached")));
}

TEST(OlderKinds, YieldToASuccessorOfTheSameName) {
  const sim::Snapshot snapshot = parse({provisioner("weight: 1"), pool("main", "", "weight: 2")});
  ASSERT_THAT(snapshot.pools, SizeIs(1));
  EXPECT_EQ(snapshot.pools[0].weight, 2);
}

TEST(KarpenterDeployment, GivesTheSettingsAndItsVersion) {
  const sim::Snapshot snapshot = parse({object(
      "Deployment", "autoscaler",
      "spec: {template: {spec: {containers: [{name: c, image: 'public.ecr.aws/karpenter/controller:1.5.0@sha256:ab', "
      "args: [--reserved-enis=2, --min-values-policy, BestEffort],"
      " env: [{name: VM_MEMORY_OVERHEAD_PERCENT, value: '0.05'}, {name: RESERVED_ENIS, value: '1'}, {name: "
      "PREFERENCE_POLICY, value: Ignore}]}]}}}")});
  EXPECT_EQ(snapshot.karpenter.vm_memory_overhead, 0.05);
  EXPECT_EQ(snapshot.karpenter.reserved_enis, 2);
  EXPECT_TRUE(snapshot.karpenter.ignore_preferences);
  EXPECT_TRUE(snapshot.karpenter.best_effort_min_values);
  EXPECT_THAT(snapshot.warnings, ElementsAre(HasSubstr("Karpenter 1.5 runs here, but 1.14")));
}

}  // namespace
}  // namespace test
