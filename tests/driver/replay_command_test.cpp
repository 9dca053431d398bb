#include <nlohmann/json.hpp>

#include "support/driver.hpp"
#include "support/groups.hpp"
#include "support/run.hpp"

namespace test {
namespace {

/// Scenarios beside a cluster with one NodePool and a Deployment of no replicas.
class ReplayCommand : public testing::Test {
 protected:
  ReplayCommand() {
    folder_.write("pool.yaml",
                  "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: c}, spec: {}}\n---\n"
                  "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {"
                  "nodeClassRef: {name: c}, requirements: [{key: node.kubernetes.io/instance-type, operator: In, "
                  "values: [m5.large]}]}}}}\n");
    folder_.write("web.yaml",
                  "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, template: {"
                  "metadata: {labels: {a: b}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}}\n");
  }

  std::string write(const std::string& name, const std::string& spec, const std::string& supply = "pool.yaml") {
    const std::string head = "{apiVersion: provsim/v1, kind: Scenario, spec: {inputs: [web.yaml, " + supply + "], ";
    return folder_.write(name, head + spec + "}}\n").string();
  }

  static nlohmann::json json_of(const std::string& arguments) {
    const Outcome outcome = provsim(arguments + " -o json");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }

  Folder folder_;
  const std::string two_pods_ = "duration: 10m, events: [{at: 0s, scale: {workload: default/web, replicas: 2}}]";
};

TEST_F(ReplayCommand, OnlyFailOnTurnsAFailedExpectationIntoAnExitStatus) {
  const std::string file = write("s.yaml", two_pods_ + ", expect: {nodes: 1}");
  const Outcome plain = provsim("replay " + file);
  EXPECT_EQ(plain.status, 0);
  EXPECT_THAT(plain.out, HasSubstr("FAILED nodes is 2, and should be 1"));
  EXPECT_EQ(provsim("replay --fail-on expect " + file).status, 1);
  EXPECT_EQ(provsim("replay --fail-on pending --duration 5s " + file).status, 1);
}

TEST_F(ReplayCommand, TheCommandLineWinsOverArgsWhosePathsAreRelativeToTheScenario) {
  folder_.write("fix.yaml", "{kind: Deployment, name: web, mergePatch: {spec: {replicas: 3}}}");
  const std::string file = write("s.yaml", "args: [--patch, fix.yaml, --seed=4, --duration, 5m]");
  const auto json = json_of("replay --seed 7 " + file);
  EXPECT_EQ(json["seed"], 7);
  EXPECT_EQ(json["durationSeconds"], 300);
  EXPECT_EQ(json["summary"]["runningPods"], 3);
}

TEST_F(ReplayCommand, ArgsAreOnlyForTheCommandThatTheScenarioNames) {
  const std::string file = write("s.yaml", "command: predict, args: [--scale, default/web=2]");
  EXPECT_EQ(json_of("predict " + file)["summary"]["newNodes"], 2);
  EXPECT_THAT(provsim("consolidate " + file).err, HasSubstr("spec.args is for predict, and is left out"));
  EXPECT_THAT(provsim("replay " + file).err, HasSubstr("run `provsim predict " + file));
}

TEST_F(ReplayCommand, SeedsGiveRangesThatDoNotDependOnThreads) {
  const std::string command =
      "replay --seeds 3 --seed 5 " + write("s.yaml", two_pods_ + ", delays: {registration: {min: 10s, max: 200s}}");
  const auto json = json_of(command + " --threads 1");
  EXPECT_EQ(json, json_of(command + " --threads 3"));
  EXPECT_EQ(json["runs"][0]["summary"], json["summary"]);
  EXPECT_EQ(json["runs"][2]["seed"], 7);
  const auto& range = json["ranges"]["maxWaitSeconds"];
  ASSERT_LT(range["min"], range["max"]);
  write("s.yaml", two_pods_ + ", delays: {registration: {min: 10s, max: 200s}}, " +
                      "expect: {maxWaitSeconds: " + json["summary"]["maxWaitSeconds"].dump() + "}");
  EXPECT_EQ(provsim(command + " --fail-on expect").status, 1);
}

TEST_F(ReplayCommand, TheTextGivesRangesAndSaysHowManySeedsRan) {
  const std::string file = write("s.yaml", two_pods_ + ", delays: {registration: {min: 10s, max: 200s}}");
  EXPECT_THAT(provsim("replay " + file).out,
              AllOf(testing::ContainsRegex("Longest wait +[0-9ms]+ +\\([0-9ms]+ to [0-9ms]+\\)"),
                    HasSubstr("this run and 9 more seeds")));
}

TEST_F(ReplayCommand, ADifferenceIsRealOnlyBeyondTheRanges) {
  const std::string usual = write("usual.yaml", two_pods_ + ", delays: {registration: {min: 10s, max: 200s}}");
  const std::string alike = write("alike.yaml", two_pods_ + ", delays: {registration: {min: 15s, max: 205s}}");
  const std::string slow = write("slow.yaml", two_pods_ + ", delays: {registration: {min: 400s, max: 420s}}");
  EXPECT_THAT(provsim(fmt::format("compare {} {} {}", usual, alike, slow)).out,
              AllOf(HasSubstr(R"("alike" differs from "usual" by no more than chance)"),
                    testing::ContainsRegex(R"("slow" really differs from "usual" in: .*Longest wait)")));

  const auto saved = [&](const std::string& file) {
    return folder_
        .write(std::filesystem::path(file).stem().string() + ".out", json_of("replay --seeds 8 " + file).dump())
        .string();
  };
  EXPECT_EQ(provsim(fmt::format("diff --fail-on worse {} {}", saved(usual), saved(alike))).status, 0);
  EXPECT_EQ(provsim(fmt::format("diff --fail-on worse {} {}", saved(usual), saved(slow))).status, 1);
}

TEST_F(ReplayCommand, TheFinalSnapshotIsAnInputAndNeverReplacesOne) {
  const std::string file = write("s.yaml", two_pods_);
  const std::string end = (folder_.path() / "end.json").string();
  EXPECT_THAT(json_of("replay --timeline none --final-snapshot " + end + " " + file)["timeline"], IsEmpty());
  EXPECT_EQ(json_of("consolidate " + end)["kept"].size(), 2U);
  EXPECT_THAT(provsim("replay " + file + " --final-snapshot " + (folder_.path() / "web.yaml").string()).err,
              HasSubstr("would overwrite the input"));
}

TEST_F(ReplayCommand, CompareGivesNodeGroupsAPoolForKarpenter) {
  folder_.write("groups.yaml", asg({}).back());
  const auto json = json_of("compare " + write("s.yaml", two_pods_, "groups.yaml"));
  ASSERT_EQ(json["results"].size(), 2U);
  EXPECT_EQ(json["results"][1]["name"], "karpenter");
  for (const auto& result : json["results"]) EXPECT_EQ(result["summary"]["runningPods"], 2);
  EXPECT_EQ(json["derived"].size(), 2U);
}

TEST_F(ReplayCommand, CompareSetsSeveralScenariosSideBySide) {
  write("busy.yaml", two_pods_);
  write("calm.yaml", "duration: 10m");
  const auto results = json_of("compare " + folder_.path().string())["results"];
  ASSERT_EQ(results.size(), 2U);
  EXPECT_TRUE(results[0]["name"] == "busy" && results[0]["summary"]["nodes"] == 2) << results;
  EXPECT_TRUE(results[1]["name"] == "calm" && results[1]["summary"]["nodes"] == 0) << results;
}

}  // namespace
}  // namespace test
