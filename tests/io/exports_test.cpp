// What other tools write: Helm, kubectl's own dump, and exports that strip what the API server added.

#include "support/run.hpp"

namespace test {
namespace {

TEST(Exports, OnlyTheHooksThatAnInstallRunsMakePods) {
  const auto hook = [](const std::string& name, const std::string& when) {
    return object("Pod", fmt::format("{}, annotations: {{helm.sh/hook: '{}'}}", name, when),
                  "spec: " + pod_spec("cpu: 1"));
  };
  const sim::Plan plan =
      run({node("n"), hook("a", "test"), hook("b", "pre-delete"), hook("c", "pre-install,pre-upgrade")});
  EXPECT_THAT(nodes_of(plan), ElementsAre(Pair("c", "n")));
}

TEST(Exports, LogsAmongTheObjectsOfAClusterInfoDumpAreSkipped) {
  const std::string log =
      "==== START logs for container c of pod default/a ====\n{\"level\": 1\n---\nno newline"
      "==== END logs for container c of pod default/a ====\n";
  const auto list = [](const char* name) {
    return fmt::format(R"({{"kind": "PodList", "apiVersion": "v1", "items": [{{"metadata": {{"name": "{}"}}, )"
                       R"("spec": {{"containers": [{{"name": "c"}}]}}}}]}})"
                       "\n",
                       name);
  };
  EXPECT_THAT(sim::parse_snapshot({list("a") + log + list("b") + log}).pods, SizeIs(2));
}

TEST(Exports, AReplicaSetAndItsPodsWithoutOwnersAreCountedOnce) {
  const std::string labels = "{app: web, pod-template-hash: abc}";
  const std::string set = object(
      "ReplicaSet", "web-abc",
      fmt::format(
          "spec: {{replicas: 2, selector: {{matchLabels: {0}}}, template: {{metadata: {{labels: {0}}}, spec: {1}}}}}",
          labels, "{containers: [{name: c}]}"));
  const std::string orphan =
      object("Pod", "web-abc-1, labels: " + labels, "spec: {nodeName: n, containers: [{name: c}]}");
  EXPECT_THAT(nodes_of(run({node("n"), deployment("web", 2), set})), SizeIs(2));
  EXPECT_THAT(nodes_of(run({node("n"), deployment("web", 2), set, orphan})), SizeIs(1));
}

TEST(Exports, AMergeOverridesTheKeysAboveItAsWithKubectl) {
  const auto cpu_of = [](const std::string& requests) {
    return parse({pod("a", requests)}).pods.at(0).spec->containers.at(0).requests.get(sim::detail::resource::cpu);
  };
  EXPECT_EQ(cpu_of("cpu: 8, <<: {cpu: 1}"), 1000);
  EXPECT_EQ(cpu_of("<<: {cpu: 1}, cpu: 8"), 8000);
  EXPECT_EQ(cpu_of("<<: [{cpu: 1}, {cpu: 2}]"), 1000);
}

TEST(Exports, ManifestsAloneGetTheUsualClassesAndADumpDoesNot) {
  const Objects manifests{
      pool(), workload("StatefulSet", "db",
                       "replicas: 1, volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: gp3}}]")};
  const sim::Plan plan = run(manifests);
  EXPECT_THAT(plan.new_nodes, SizeIs(1));
  EXPECT_THAT(plan.warnings, AllOf(Contains(HasSubstr("AL2023 and its defaults is assumed")),
                                   Contains(HasSubstr("EBS with WaitForFirstConsumer"))));
  EXPECT_THAT(run(manifests + Objects{from_a_dump}).pending, SizeIs(1));
}

TEST(Exports, APatchIsNotTakenForTheWholeWorkload) {
  const std::string patch = object("Deployment", "web", "spec: {template: {spec: " + pod_spec("cpu: 2") + "}}");
  EXPECT_THAT(error_of({deployment("web", 1, "cpu: 1, memory: 16Gi"), patch}), HasSubstr("looks like a patch"));
}

TEST(Exports, ASuspendedJobIsNamed) {
  EXPECT_THAT(parse({workload("Job", "train", "suspend: true,")}).warnings, ElementsAre(HasSubstr("suspended Job")));
}

}  // namespace
}  // namespace test
