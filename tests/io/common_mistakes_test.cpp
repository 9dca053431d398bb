// Files that are almost right, and what each is told.

#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

std::string refusal_of(const std::string& text) {
  return error_of([&] { sim::parse_snapshot({text}); });
}

TEST(NearMiss, EachIsToldItsCauseAndItsCure) {
  const std::string pod_line = R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}})";
  const std::map<std::string, std::string> cures{
      {"Name:               ip-10-0-1-1\nRoles:              <none>\n", "`kubectl get -o json`"},
      {"Warning: v1 Endpoints is deprecated\n" + pod_line, "without 2>&1"},
      {"error: You must be logged in to the server\n", "You must be logged in"},
      {"PK\x03\x04", "unpack it"},
      {"apiVersion: v1\nitems:\n- " + pod_line + "\n", "cut short"},
      {R"({"kind": "PodList", "metadata": {"continue": "abc"}, "items": []})", "only one page"},
      {R"({"kind": "Status", "status": "Failure", "message": "pods is forbidden"})", "pods is forbidden"},
      {pod_line + "\n==== START logs for container c ====\nhello\n", "cut short"},
      {"{apiVersion: v1, kind: Pod, metadata: {name: '{{ .Release.Name }}'}}", "`helm template`"},
      {workload("Deployment", "web", "replicas: 010,"), "octal"}};
  for (const auto& [text, cure] : cures) EXPECT_THAT(refusal_of(text), HasSubstr(cure)) << text;
}

TEST(NearMiss, WhatToolsPutAheadOfTheirOutputIsPassedOver) {
  const std::string emoji =
      R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": {"b": "\ud83d\ude00"}},
                                "spec": {"containers": [{"name": "c"}]}})";
  EXPECT_THAT(sim::parse_snapshot({"\uFEFF" + emoji}).pods, SizeIs(1));
  EXPECT_THAT(sim::parse_snapshot({"Pulled: example/chart:1\nDigest: sha256:00\n---\n" + pod("a")}).pods, SizeIs(1));
}

TEST(NearMiss, AnAmountWithoutItsUnitOrAValueInTheWrongCaseIsWarnedOf) {
  const auto warnings = [](const std::string& object) { return parse({from_a_dump, object}).warnings; };
  EXPECT_THAT(warnings(pod("a", "memory: 1024")), ElementsAre(HasSubstr("is it Mi?")));
  EXPECT_THAT(warnings(pool("main", in("karpenter.sh/capacity-type", "ON_DEMAND"))),
              ElementsAre(HasSubstr("write on-demand")));
  EXPECT_THAT(warnings(pod("a", "cpu: 1", "nodeSelector: {eks.amazonaws.com/capacityType: spot}")),
              ElementsAre(HasSubstr("write SPOT")));
  EXPECT_THAT(warnings(pod("a", "memory: 1Mi", "nodeSelector: {team: Blue}")), IsEmpty());
}

TEST(NearMiss, AKindThatIsMissingComesWithTheCommandThatFetchesIt) {
  const std::string bound =
      "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d, annotations: "
      "{pv.kubernetes.io/bind-completed: "
      "'yes'}}, spec: {volumeName: v, storageClassName: gp3}, status: {phase: Bound}}";
  EXPECT_THAT(parse({bound}).warnings,
              UnorderedElementsAre(HasSubstr("`kubectl get pv -o json`"), HasSubstr("`kubectl get storageclasses")));
  EXPECT_THAT(parse({running("a", "n", "cpu: 1", mounts({"d"}))}).warnings, Contains(HasSubstr("`kubectl get pvc -A")));
  EXPECT_THAT(run({running("a", "n")}).warnings, Contains(HasSubstr("`kubectl get nodes")));
  EXPECT_THAT(run({from_a_dump, pool(), pod("a")}).warnings, Contains(HasSubstr("`kubectl get ec2nodeclasses")));
}

TEST(NearMiss, APoolIsToldOfAZoneOrATypeThatTheCatalogLacks) {
  const std::string wishes = in(zone_key, "eu-west-1a") + "," + in("node.kubernetes.io/instance-type", "m6i.xlarg");
  EXPECT_THAT(run(karpenter(wishes) + Objects{pod("a")}).warnings,
              AllOf(Contains(HasSubstr("no zone eu-west-1a")), Contains(HasSubstr("the nearest is m6i.xlarge"))));
}

TEST(NearMiss, ATableThatCouldMeanTwoThingsIsRefused) {
  Folder folder;
  const auto read = [&](const std::string& table) {
    folder.write("m.csv", table);
    const std::string scenario =
        "{apiVersion: provsim/v1, kind: Scenario, spec: {metrics: [{workload: default/web, file: m.csv}]}}";
    return sim::read_scenario({folder.write("s.yaml", scenario)}).metrics.at(0).series.points.size();
  };
  EXPECT_EQ(read("time,note,value\n0,\"two\nlines\",1\n60,plain,2\n"), 2U);
  EXPECT_THAT(error_of([&] { read("time,pod,value\n0,a,1\n0,b,1\n"); }), HasSubstr("line 3"));
  EXPECT_THAT(error_of([&] { read("time,value,Value\n0,1,2\n"); }), HasSubstr("two columns"));
  EXPECT_THAT(error_of([&] { read("\n"); }), HasSubstr("it is empty"));
}

TEST(AnyOrder, WorkloadsGiveTheSamePlan) {
  Objects apps{deployment("a", 3, "cpu: 700m"), deployment("b", 2, "cpu: 1500m"), deployment("c", 4, "cpu: 300m")};
  const auto plan = [&] { return sim::to_json(run(karpenter() + Objects{node("n", "4")} + apps)); };
  const std::string first = plan();
  while (std::ranges::next_permutation(apps).found) EXPECT_EQ(plan(), first);
}

TEST(Controls, NoneReachesTextOrJson) {
  EXPECT_EQ(sim::printable("a\x1b\x7f\u009b\u202e\u00e9\u2026\xC2"),
            "a\\x1b\\x7f\\x9b\\u202e\u00e9\u2026\xC2");  // NOLINT(misc-misleading-bidirectional)
  EXPECT_THAT(sim::to_json(run({pod(R"("a\u009b\u202e")")})), HasSubstr(R"(a\u009b\u202e)"));
}

}  // namespace
}  // namespace test
