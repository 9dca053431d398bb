#include "support/run.hpp"

namespace test {
namespace {

std::int64_t cpu_requested(const Objects& objects) {
  return run(karpenter() + objects).new_nodes.at(0).requested.at("cpu");
}
std::string limit_range(const std::string& item) {
  return object("LimitRange", "r", "spec: {limits: [{type: Container, " + item + "}]}");
}
std::string quota(const std::string& hard, const std::string& more = "") {
  return object("ResourceQuota", "q", "spec: {hard: {" + hard + "}, " + more + "}");
}

TEST(Defaults, ALimitWithoutARequestIsTheRequest) {
  EXPECT_EQ(cpu_requested({object("Pod", "p", "spec: {containers: [{name: c, resources: {limits: {cpu: 700m}}}]}"),
                           limit_range("defaultRequest: {cpu: 1m}")}),
            700);
}

TEST(Defaults, ALimitRangeFillsInManifestsButNotPodsThatExist) {
  EXPECT_EQ(cpu_requested({deployment("web", 2, ""), limit_range("default: {cpu: 300m}")}), 600);
  EXPECT_EQ(cpu_requested({object("Pod", "p, uid: u", "spec: " + pod_spec("")), limit_range("default: {cpu: 300m}")}),
            0);
}

TEST(Defaults, ARuntimeClassAddsItsOverheadAndSelector) {
  const std::string runtime =
      object("RuntimeClass", "kata",
             "overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {" + zone_key + ": us-east-1b}}");
  const sim::Plan plan = run(karpenter() + Objects{runtime, pod("p", "cpu: 1", "runtimeClassName: kata")});
  EXPECT_EQ(plan.new_nodes.at(0).requested.at("cpu"), 1250);
  EXPECT_EQ(plan.new_nodes.at(0).zone, "us-east-1b");
}

TEST(Defaults, TheGlobalDefaultPriorityApplies) {
  const sim::Plan plan =
      run({node("n"), running("old", "n", "cpu: 4"), priority_class("normal", 10, "globalDefault: true"), pod("p")});
  EXPECT_THAT(plan.evictions, SizeIs(1));
}

TEST(Defaults, OnTheHostNetworkEveryContainerPortIsAHostPort) {
  const auto listener = [](const std::string& name) {
    return object("Pod", name, "spec: {hostNetwork: true, containers: [{name: c, ports: [{containerPort: 80}]}]}");
  };
  EXPECT_THAT(reasons_of(run({node("n"), listener("a"), listener("b")})), ElementsAre(Pair("b", "HostPortInUse")));
}

TEST(Admission, APodOutsideALimitRangeIsNeverCreated) {
  for (const char* item : {"min: {cpu: 3}", "max: {cpu: 1}", "default: {cpu: 8}, maxLimitRequestRatio: {cpu: 2}"}) {
    const sim::Plan plan = run(karpenter() + Objects{pod("p", "cpu: 2"), limit_range(item)});
    EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("p", "AdmissionDenied"))) << item;
    EXPECT_THAT(plan.new_nodes, IsEmpty());
  }
}

TEST(ResourceQuota, CountsRunningPodsAndStopsTheRest) {
  const sim::Plan plan =
      run(karpenter() + Objects{node("n", "1"), running("web-1", "n"), deployment("web", 5), quota("requests.cpu: 3")});
  EXPECT_THAT(nodes_of(plan), SizeIs(2));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("web-new-3", "QuotaExceeded"), Pair("web-new-4", "QuotaExceeded")));
  EXPECT_THAT(plan.pending[0].cause.message,
              HasSubstr("ResourceQuota default/q allows 3 of requests.cpu, of which 3 is used"));
}

TEST(ResourceQuota, ItsStatusCountsPodsThatTheDumpLacks) {
  const std::string used =
      object("ResourceQuota", "q", "spec: {hard: {count/pods: 10}}, status: {used: {count/pods: 9}}");
  EXPECT_THAT(nodes_of(run({node("n"), deployment("web", 3), used})), SizeIs(1));
}

TEST(ResourceQuota, IsFreedByADeletion) {
  const std::string full = object("ResourceQuota", "q", "spec: {hard: {pods: 1}}, status: {used: {pods: 1}}");
  EXPECT_THAT(
      nodes_of(run(parse({node("n"), running("old", "n"), pod("web"), full}, {.deletions = {"pod/default/old"}}))),
      SizeIs(1));
}

TEST(ResourceQuota, StopsADaemonSetToo) {
  const sim::Plan plan = run({node("a"), node("b"), workload("DaemonSet", "agent", ""), quota("pods: 1")});
  ASSERT_THAT(plan.pending_daemon_pods, SizeIs(1));
  EXPECT_EQ(plan.pending_daemon_pods[0].cause.reason, sim::PendingReason::QuotaExceeded);
}

TEST(Defaults, OfTwoDefaultStorageClassesTheNewerIsUsed) {
  const std::string older = object("StorageClass",
                                   "gp2, creationTimestamp: '2020-01-01T00:00:00Z', annotations: "
                                   "{storageclass.kubernetes.io/is-default-class: 'true'}",
                                   "provisioner: kubernetes.io/no-provisioner");
  EXPECT_THAT(nodes_of(run({node("n"), older, storage_class(), object("PersistentVolumeClaim", "d", "spec: {}"),
                            pod("db", "", mounts({"d"}))})),
              SizeIs(1));
}

TEST(ResourceQuota, OnLimitsRefusesAContainerThatSetsNone) {
  EXPECT_THAT(run({node("n"), pod("p"), quota("limits.memory: 1Ti")}).pending.at(0).cause.message,
              HasSubstr("wants every container to set limits.memory"));
}

TEST(Admission, RefusesAnUnknownPriorityClassOnlyIfTheClustersListIsGiven) {
  const Objects given{node("n"), priority_class("gold", 1), pod("a", "cpu: 1", "priorityClassName: gold"),
                      pod("b", "cpu: 1", "priorityClassName: glod")};
  EXPECT_THAT(reasons_of(run(given)), IsEmpty());
  const Objects built_in{priority_class("system-cluster-critical", 2'000'000'000),
                         priority_class("system-node-critical", 2'000'001'000)};
  EXPECT_THAT(reasons_of(run(given + built_in)), ElementsAre(Pair("b", "AdmissionDenied")));
}

TEST(ResourceQuota, AppliesOnlyWithinItsScope) {
  const std::string scoped =
      quota("pods: 0", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [gold]}]}");
  const Objects pods{node("n"), priority_class("gold", 0), pod("gold", "cpu: 1", "priorityClassName: gold"),
                     pod("plain"), pod("idle", "")};
  EXPECT_THAT(reasons_of(run(pods + Objects{scoped})), ElementsAre(Pair("gold", "QuotaExceeded")));
  EXPECT_THAT(reasons_of(run(pods + Objects{quota("pods: 0", "scopes: [BestEffort]")})),
              ElementsAre(Pair("idle", "QuotaExceeded")));
}

TEST(ResourceQuota, OnStorageStopsAStatefulSet) {
  const std::string set = workload(
      "StatefulSet", "db",
      "replicas: 3, volumeClaimTemplates: [{metadata: {name: d}, spec: {resources: {requests: {storage: 10Gi}}}}]");
  EXPECT_THAT(reasons_of(run(
                  {node("n"), storage_class(), set, quota("gp3.storageclass.storage.k8s.io/requests.storage: 25Gi")})),
              ElementsAre(Pair("db-2", "QuotaExceeded")));
}

}  // namespace
}  // namespace test
