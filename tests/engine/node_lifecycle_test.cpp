#include "support/groups.hpp"
#include "support/inquiry.hpp"
#include "support/lifecycle.hpp"

namespace test {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

const std::string agent_taint = "[{key: example.com/agent-not-ready, effect: NoSchedule}]";

Objects uninitialized(const std::string& node_spec, const std::string& claim_spec, const std::string& status = "") {
  Objects objects = claimed(node_spec, claim_spec, status);
  objects[0] = with_text(objects[0], ", karpenter.sh/initialized: 'true'", "");
  return karpenter() + objects;
}

TEST(StuckNodes, OneThatKeepsItsStartupTaintHoldsItsPodsPendingAndIsNeverConsolidated) {
  const Objects objects =
      uninitialized("taints: " + agent_taint, "startupTaints: " + agent_taint) + Objects{stuck("web")};
  EXPECT_THAT(nodes_of(run(parse_at(objects, minutes(2)))), ElementsAre(Pair("web", "a")));

  const sim::Snapshot later = parse_at(objects, hours(2));
  EXPECT_THAT(reasons_of(run(later)), ElementsAre(Pair("web", "NodeNotInitialized")));
  EXPECT_THAT(run(later).new_nodes, IsEmpty());
  const sim::SharedCause cause = sim::explain(later, catalog()).causes.at(0);
  EXPECT_EQ(verdict_of(cause), "observed NodeNotInitialized");
  EXPECT_THAT(cause.message, HasSubstr("example.com/agent-not-ready"));
  const sim::Consolidation shrunk = shrink(later);
  EXPECT_THAT(shrunk.actions, IsEmpty());
  EXPECT_THAT(holds_of(shrunk), ElementsAre(Pair("a", "NotInitialized")));
  EXPECT_THAT(shrunk.kept.at(0).message, HasSubstr("example.com/agent-not-ready"));
  const sim::Replay replayed = play(objects, "start: '2026-01-01T02:00:00Z', duration: 1h");
  EXPECT_THAT(blames_of(replayed), ElementsAre(HasSubstr("NodeNotInitialized")));
  EXPECT_EQ(replayed.figure("nodesLaunched") + replayed.figure("nodesRemoved"), 0);
}

TEST(StuckNodes, OneWithoutItsDevicePluginIsNamedWithAHint) {
  const Objects objects =
      uninitialized("", "resources: {requests: {nvidia.com/gpu: 1}}", "allocatable: {nvidia.com/gpu: 1}") +
      Objects{stuck("train", "nvidia.com/gpu: 1"), stuck("web")};
  const sim::Snapshot later = parse_at(objects, hours(2));
  EXPECT_THAT(nodes_of(run(later)), ElementsAre(Pair("web", "a")));
  EXPECT_THAT(sim::explain(later, catalog(), {}, {.pod = "train"}).causes.at(0).hint.value_or(""),
              HasSubstr("NVIDIA device plugin"));
}

TEST(StuckNodes, AStartupTaintThatThePoolDoesNotDeclareIsTheCauseAndDeclaringItTheFix) {
  const sim::SharedCause cause =
      only_cause(karpenter() + claimed("taints: " + agent_taint, "") + Objects{stuck("web")});
  EXPECT_EQ(verdict_of(cause), "observed TaintNotTolerated");
  EXPECT_THAT(fixes_of(cause), ElementsAre("Add example.com/agent-not-ready to the startupTaints of NodePool main"));
}

TEST(StuckNodes, TheApiServerRejectsAClaimWithFewerZonesThanItsMinValues) {
  const std::string two_zones = with_text(in(zone_key, "us-east-1a, us-east-1b"), "operator", "minValues: 2, operator");
  const Objects objects = karpenter(m5_on_demand + "," + two_zones) + disk("data", "us-east-1a");
  const sim::SharedCause cause = only_cause(objects + Objects{stuck("db", "cpu: 1", mounts({"data"}))});
  EXPECT_EQ(verdict_of(cause), "observed MinValuesNotMet");
  EXPECT_THAT(fixes_of(cause), Contains("Drop minValues from NodePool main"));
  EXPECT_THAT(run(objects + Objects{pod("web")}).new_nodes, SizeIs(1));
}

TEST(UnreachableNodes, TheirPodsAreReplacedAfterFiveMinutesExceptThoseOfAStatefulSet) {
  Objects lost = claimed("taints: [{key: node.kubernetes.io/unreachable, effect: NoExecute}]", "");
  lost[0] = with_text(lost[0], "status: {", "status: {conditions: [{type: Ready, status: Unknown}], ");
  const Objects objects =
      karpenter() + lost + Objects{running("web-1", "a"), with_text(running("db-0", "a"), "ReplicaSet", "StatefulSet")};
  const sim::Replay result = play(objects, "duration: 2h");
  EXPECT_EQ(times_of(result, Happening::PodEvicted), (Times{300, 300}));
  EXPECT_EQ(result.figure("podStarts"), 1);
  EXPECT_EQ(result.figure("nodes"), 2);
  const sim::Plan plan = run(objects);
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("web-1", "main-new-1")));
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("default/db-0")));
}

TEST(Expiry, TheNodeClaimsOwnSettingsCountAndNotThePools) {
  const Objects pool_with_grace{node_class(),
                                pool("main", m5_on_demand, "", "expireAfter: 720h, terminationGracePeriod: 1h")};
  const Objects guarded{protect(running("web-1", "a", "cpu: 1", "terminationGracePeriodSeconds: 1800"))};
  const sim::Replay without = play(pool_with_grace + claimed("", "expireAfter: 30m") + guarded, "duration: 4h");
  EXPECT_EQ(times_of(without, Happening::NodeDraining), Times{1800});
  EXPECT_EQ(without.figure("evictions"), 0);
  EXPECT_THAT(findings_of(without), ElementsAre(AllOf(HasSubstr("DrainBlocked Node a"), HasSubstr("do-not-disrupt"))));

  // The pod is deleted early enough to have its own grace period before the node's is over.
  const sim::Replay with =
      play(karpenter() + claimed("", "expireAfter: 30m, terminationGracePeriod: 1h") + guarded, "duration: 4h");
  EXPECT_EQ(times_of(with, Happening::PodEvicted), Times{3600});
}

TEST(Expiry, ANodeThatIsBeingDeletedStaysForAPodThatMayNeverBeEvicted) {
  Objects leaving = claimed("", "");
  leaving[1] = with_text(leaving[1], "name: a, ", "name: a, deletionTimestamp: '2026-01-01T00:00:00Z', ");
  const sim::Plan plan = run(karpenter() + leaving + Objects{protect(running("job-1", "a")), running("web-1", "a")});
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("web-1", "main-new-1")));
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("may never be evicted")));
}

/// The cause of the drift that a later version of the class brings about, or nothing.
std::string drift_after(const std::string& before, const std::string& after, const std::string& later_status = "") {
  const std::string status =
      "status: {amis: [{id: ami-1, name: amazon-eks-node-al2023-v20260101}], securityGroups: [{id: sg-1}], "
      "subnets: [{id: subnet-a, zone: us-east-1a}, {id: subnet-b, zone: us-east-1b}]}";
  const Objects cluster = Objects{object("EC2NodeClass", "default", "spec: {" + before + "}, " + status), pool()} +
                          claimed("", "", "imageID: ami-1") + Objects{running("web-1", "a", "cpu: 3")};
  const sim::Consolidation result = shrink(
      sim::parse_snapshot({fmt::format("---\n{}\n", fmt::join(cluster, "\n---\n")),
                           "---\n" + object("EC2NodeClass", "default", "spec: {" + after + "}, " + later_status)}));
  return result.actions.empty() ? "" : result.actions.front().cause;
}

TEST(ClassDrift, FollowsKarpentersHashWithTheApiServersDefaults) {
  EXPECT_EQ(drift_after("metadataOptions: {httpEndpoint: enabled, httpTokens: required}",
                        "metadataOptions: {httpPutResponseHopLimit: 1}"),
            "");
  EXPECT_THAT(drift_after("", "metadataOptions: {httpPutResponseHopLimit: 2}"), HasSubstr("metadataOptions"));
  EXPECT_THAT(drift_after("", "connectionTracking: {udpTimeout: 30}"), HasSubstr("connectionTracking"));
  EXPECT_EQ(drift_after("", "ipPrefixCount: 1"), "");
  EXPECT_EQ(
      drift_after(
          "blockDeviceMappings: [{deviceName: a, ebs: {volumeSize: 20Gi}}, {deviceName: b}]",
          "blockDeviceMappings: [{deviceName: b, rootVolume: false}, {deviceName: a, ebs: {volumeSize: 20480Mi}}]"),
      "");
}

TEST(ClassDrift, FollowsWhatTheSelectorsResolveTo) {
  const std::string by_name = "amiFamily: AL2023, amiSelectorTerms: [{name: mine-*}]";
  EXPECT_EQ(drift_after(by_name, "amiFamily: AL2023, amiSelectorTerms: [{id: ami-1}]"), "");
  EXPECT_THAT(drift_after(by_name, "amiFamily: AL2023, amiSelectorTerms: [{id: ami-2}]"), HasSubstr("its AMI ami-1"));
  const std::string latest = "amiSelectorTerms: [{alias: al2023@latest}]";
  EXPECT_EQ(drift_after(latest, "amiSelectorTerms: [{alias: al2023@v20260101}]"), "");
  EXPECT_THAT(drift_after(latest, "amiSelectorTerms: [{alias: al2@v20260101}]"), HasSubstr("amiFamily"));
  EXPECT_THAT(drift_after(latest, "amiSelectorTerms: [{alias: al2023@v20260202}]"), HasSubstr("amiSelectorTerms"));
  EXPECT_EQ(drift_after("", "subnetSelectorTerms: [{id: subnet-a}]"), "");
  EXPECT_THAT(drift_after("", "subnetSelectorTerms: [{id: subnet-b}]"), HasSubstr("its subnet"));
  EXPECT_EQ(drift_after("", "securityGroupSelectorTerms: [{id: sg-1}]"), "");
  EXPECT_THAT(drift_after("", "securityGroupSelectorTerms: [{id: sg-2}]"), HasSubstr("securityGroupSelectorTerms"));
}

TEST(ClassDrift, AReplaySaysWhyADriftedNodeIsNotReplaced) {
  const sim::Replay result = play(karpenter() + claimed("", "") + Objects{protect(running("web-1", "a"))},
                                  "events: [{at: 1m, apply: " + node_class("role: other") + "}]");
  EXPECT_THAT(findings_of(result),
              ElementsAre(AllOf(HasSubstr("DriftedNodeKept Node a"), HasSubstr("do-not-disrupt"))));
}

TEST(AutoscalerFlags, TheGracePeriodOfAnEvictionIsCapped) {
  const Objects objects =
      asg({.nodes = 2}) + Objects{running("web-1", "main-1", "cpu: 100m", "terminationGracePeriodSeconds: 3600"),
                                  running("api-1", "main-2", "cpu: 1500m")};
  EXPECT_THAT(times_of(play(objects, ""), Happening::NodeRemoved), ElementsAre(testing::DoubleNear(1200, 30)));
  EXPECT_THAT(
      times_of(play(objects + autoscaler_with("--max-graceful-termination-sec=60"), ""), Happening::NodeRemoved),
      ElementsAre(testing::DoubleNear(660, 30)));
}

TEST(AutoscalerFlags, APodIsLeftAloneUntilItsScaleUpDelayIsOver) {
  const Objects delayed = asg({}) + autoscaler_with("--new-pod-scale-up-delay=5m, --scan-interval=1m");
  EXPECT_EQ(times_of(play(delayed + Objects{pod("web")}, ""), Happening::NodeRequested), Times{360});
  const std::string patient = with_text(
      pod("web"), "name: web", "annotations: {cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 10m}, name: web");
  EXPECT_EQ(times_of(play(delayed + Objects{patient}, ""), Happening::NodeRequested), Times{660});
}

TEST(AutoscalerFlags, AGroupWithTooManyUnreadyNodesDoesNotGrow) {
  Objects sick = asg({.nodes = 4});
  for (std::size_t i = 0; i < 4; ++i) {
    sick[i] = with_text(sick[i], "status: {", "status: {conditions: [{type: Ready, status: 'False'}], ");
    sick[i] =
        with_text(sick[i], "spec: {", "spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}], ");
  }
  const Objects objects = sick + asg({.name = "full", .type = "c5.large", .max = 5, .nodes = 5}) +
                          Objects{pod("web", "cpu: 1", "nodeSelector: {node.kubernetes.io/instance-type: m5.large}")};
  Objects busy;
  for (int i = 1; i <= 5; ++i)
    busy.push_back(running(fmt::format("api-{}", i), fmt::format("full-{}", i), "cpu: 1500m"));
  EXPECT_THAT(reasons_of(run(objects + busy)), ElementsAre(Pair("web", "NodesUnhealthy")));
  EXPECT_THAT(growth_of(run(objects + busy + autoscaler_with("--ok-total-unready-count=4"))),
              ElementsAre(Pair("main", 1)));
}

}  // namespace
}  // namespace test
