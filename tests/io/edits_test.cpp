#include "support/run.hpp"

namespace test {
namespace {

TEST(LaterObject, ReplacesTheSpecButKeepsUidAndStatus) {
  const sim::Snapshot snapshot = parse({running("web", "n"), node_class("kubelet: {maxPods: 9}"), pod("web", "cpu: 2"),
                                        object("EC2NodeClass", "default", "spec: {}")});
  ASSERT_THAT(snapshot.pods, SizeIs(1));
  EXPECT_EQ(snapshot.pods[0].spec->containers.at(0).requests.begin()->second, 2000);
  EXPECT_EQ(snapshot.pods[0].uid, "web");
  EXPECT_EQ(snapshot.pods[0].node.text(), "n");
  EXPECT_EQ(snapshot.node_classes.at(0).kubelet.max_pods, std::nullopt);
  EXPECT_THAT(snapshot.node_classes.at(0).subnets, SizeIs(2));
}

TEST(LaterObject, WithoutReplicasKeepsThoseThatAnAutoscalerSet) {
  EXPECT_EQ(parse({deployment("web", 7), workload("Deployment", "web", "")}).workloads.at(0).replicas, 7);
}

TEST(LaterObject, ANodeManifestOnlyAddsToTheNode) {
  const sim::Node merged = parse({node("n"), object("Node", "n, labels: {team: red}")}).nodes.at(0);
  EXPECT_EQ(merged.labels.size(), 3U);
  EXPECT_EQ(merged.provider_id, "n");
}

TEST(LaterObject, ANoExecuteTaintDrivesPodsOff) {
  const std::string tainted = object("Node", "a", "spec: {taints: [{key: k, effect: NoExecute}]}");
  const Objects cluster{node("a"), node("b"), running("web", "a"),
                        running("tough", "a", "", "tolerations: [{operator: Exists}]"), tainted};
  EXPECT_THAT(nodes_of(run(cluster)), ElementsAre(Pair("web", "b")));
}

TEST(Patch, IsAMergePatch) {
  Folder folder;
  const auto file = folder.write(
      "fix.yaml",
      "patches:\n- {kind: NodePool, namespace: '', name: main, mergePatch: {spec: {limits: null, weight: 5}}}");
  const sim::NodePool patched = parse(karpenter(m5_only, "limits: {cpu: 1}"), {.patches = {file}}).pools.at(0);
  EXPECT_TRUE(patched.limits.empty());
  EXPECT_EQ(patched.weight, 5);
  EXPECT_FALSE(patched.requirements.empty());
  EXPECT_THAT(error_of([&] { parse({pool("other")}, {.patches = {file}}); }),
              HasSubstr("NodePool main is not in the inputs, which have other"));
}

TEST(Patch, CordoningANodeTaintsItSoThatKarpenterSeesIt) {
  Folder folder;
  const auto file =
      folder.write("cordon.yaml", "patches: [{kind: Node, name: n, mergePatch: {spec: {unschedulable: true}}}]");
  EXPECT_THAT(nodes_of(run(parse(karpenter() + Objects{node("n"), pod("web")}, {.patches = {file}}))),
              ElementsAre(Pair("web", "main-new-1")));
}

TEST(Delete, ANodesPodsAreReplacedElsewhere) {
  const sim::Snapshot snapshot =
      parse({node("a"), node("b"), running("web", "a"), pod("bare", "", "nodeName: a")}, {.deletions = {"node/a"}});
  EXPECT_THAT(nodes_of(run(snapshot)), ElementsAre(Pair("web", "b")));
  EXPECT_THAT(snapshot.warnings, ElementsAre(HasSubstr("lost with their node")));
}

TEST(Delete, TakesDependentsAlong) {
  const Objects cluster{node("n"), deployment("web", 1), running("web-1", "n"), running("db-1", "n"),
                        object("ReplicaSet", "web-abc, ownerReferences: [{kind: Deployment, name: web}]",
                               "spec: {template: {spec: " + pod_spec("") + "}}")};
  const sim::Snapshot snapshot = parse(cluster, {.deletions = {"deploy/default/web"}});
  EXPECT_THAT(snapshot.workloads, IsEmpty());
  ASSERT_THAT(snapshot.pods, SizeIs(1));
  EXPECT_EQ(snapshot.pods[0].name, "db-1");
}

TEST(Delete, OfADeploymentTakesItsPodsThoughTheDumpLacksTheirReplicaSet) {
  const Objects cluster{node("n"), deployment("web", 1), running("web-1", "n"), running("db-1", "n")};
  const sim::Snapshot snapshot = parse(cluster, {.deletions = {"deploy/default/web"}});
  ASSERT_THAT(snapshot.pods, SizeIs(1));
  EXPECT_EQ(snapshot.pods[0].name, "db-1");
}

TEST(Delete, OfAPoolTakesItsClaimsAndTheirNodes) {
  const std::string claim = object("NodeClaim", "c, labels: {karpenter.sh/nodepool: main}", "status: {nodeName: n}");
  const sim::Snapshot snapshot =
      parse(karpenter() + Objects{claim, node("n"), node("other")}, {.deletions = {"NodePool/main"}});
  EXPECT_THAT(snapshot.nodes, SizeIs(1));
  EXPECT_THAT(snapshot.node_claims, IsEmpty());
}

TEST(Delete, OfWhatIsNotThereIsAnError) {
  EXPECT_THAT(error_of([] { parse({node("n")}, {.deletions = {"node/m"}}); }),
              HasSubstr("Node m is not in the inputs, which have n"));
  EXPECT_THAT(error_of([] { parse({node("n")}, {.deletions = {"n"}}); }), HasSubstr("write KIND/NAME"));
}

}  // namespace
}  // namespace test
