#include "support/driver.hpp"

#include <nlohmann/json.hpp>

#include "support/run.hpp"

namespace test {
namespace {

TEST(Scenarios, EachPrintsItsExpectedTextAndPassesTheCheck) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "scenarios")) {
    if (!entry.is_directory() || !exists(entry.path() / "expected.txt")) continue;
    const std::string expected = contents_of(entry.path() / "expected.txt");
    const std::string prompt = "$ provsim ";
    const std::string command = expected.substr(prompt.size(), expected.find('\n') - prompt.size());
    const Outcome outcome = provsim(command);
    EXPECT_EQ(prompt + command + "\n" + outcome.out + outcome.err, expected);
    EXPECT_EQ(outcome.status, 0) << command;
    if (!command.starts_with("predict ")) continue;
    const std::string arguments = command.substr(command.find(' ') + 1);
    Folder folder;
    EXPECT_EQ(
        provsim(fmt::format("check --plan {} {}",
                            folder.write("plan.json", provsim("predict -o json " + arguments).out).string(), arguments))
            .status,
        0);
    ++count;
  }
  EXPECT_GE(count, 2);
}

TEST(Scenarios, TheReadmeShowsTheStartOfTheDemosRealOutput) {
  const std::string real = contents_of(source_dir() / "scenarios/web-scale-out/expected.txt");
  EXPECT_THAT(contents_of(source_dir() / "README.md"),
              HasSubstr(real.substr(0, real.find("\nTo nodes that exist")) + "...\n```"));
}

TEST(Scenarios, TheManualShowsThePackingExampleThatIsCompiled) {
  EXPECT_THAT(contents_of(source_dir() / "docs/packing.md"),
              HasSubstr(contents_of(source_dir() / "examples/pack.cpp")));
}

TEST(Driver, JsonHasTheFixedFieldsAndTheSameBytesEveryTime) {
  const Outcome outcome = provsim("predict -o json " + demo);
  EXPECT_EQ(outcome.out,
            provsim("predict -o json --threads 1 - --scale shop/web=40 < scenarios/web-scale-out/cluster.yaml").out);
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json["apiVersion"], "provsim/v1");
  for (const char* path :
       {"/kind", "/warnings", "/modelledVersions", "/priceSource", "/placements/0/pod", "/placements/0/node",
        "/pending", "/newNodes/0/name", "/newNodes/0/pool", "/newNodes/0/instanceType", "/newNodes/0/zone",
        "/newNodes/0/capacityType", "/newNodes/0/hourlyPrice", "/newNodes/0/pods/0", "/summary/newNodes",
        "/summary/pendingPods", "/summary/addedHourlyCost", "/summary/addedHourlyCostRange/1", "/summary/lowerBound"}) {
    EXPECT_TRUE(json.contains(nlohmann::json::json_pointer(path))) << path;
  }
  EXPECT_FALSE(json.contains("timing"));
  EXPECT_THAT(nlohmann::json::parse(provsim("predict -o json --timing " + demo).out)["timing"], SizeIs(3));
}

TEST(Driver, ConsolidateWritesTheFixedFieldsAndCheckReadsThem) {
  const std::string result = provsim("consolidate -o json " + demo).out;
  const auto json = nlohmann::json::parse(result);
  for (const char* path :
       {"/actions/0/remove", "/actions/0/newNodes/0/instanceType", "/actions/0/moves/0/pod", "/actions/0/moves/0/node",
        "/kept/0/node", "/kept/0/reason", "/kept/0/message", "/summary/hourlyCostBefore", "/summary/hourlyCostAfter",
        "/summary/lowerBound", "/summary/evictions", "/summary/pendingPods"}) {
    EXPECT_TRUE(json.contains(nlohmann::json::json_pointer(path))) << path;
  }
  Folder folder;
  const Outcome outcome = provsim(fmt::format("check --plan {} {}", folder.write("plan.json", result).string(), demo));
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST(Driver, CheckExitsWithOneForABrokenPlan) {
  auto plan = nlohmann::json::parse(provsim("predict -o json " + demo).out);
  plan["newNodes"][0]["pods"].push_back(plan["placements"][0]["pod"]);
  Folder folder;
  const Outcome outcome =
      provsim(fmt::format("check -o json --plan {} {}", folder.write("plan.json", plan.dump()).string(), demo));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["violations"][0]["rule"], "Duplicate");
}

TEST(Driver, CatalogListsQuantitiesAndObeysKarpentersFlags) {
  const auto json = nlohmann::json::parse(provsim("catalog -o json --type t3.medium --reserved-enis 1").out);
  EXPECT_EQ(json["instanceTypes"][0]["allocatable"]["memory"], "3246Mi");
  EXPECT_EQ(json["instanceTypes"][0]["allocatable"]["pods"], "12");
  EXPECT_THAT(provsim("catalog -l family=g5,cpu=4").out,
              AllOf(HasSubstr("1 nvidia.com/gpu"), HasSubstr("spot estimated")));
}

TEST(Driver, BadUsageExitsWithTwoAndPrintsNoResult) {
  const std::map<std::string, std::string> cases{
      {"", "Usage"},
      {"forecast", "is not a command"},
      {"predict", "there is no input"},
      {"predict --round 1 " + demo, "unrecognised option"},
      {"predict --rounds 0 " + demo, "from 1 to"},
      {"predict --scale web=3 " + demo, "NAMESPACE/NAME=N"},
      {"predict --unavailable us-east-1a/spot " + demo, "CAPACITY/ZONE"},
      {"predict --vm-memory-overhead-percent 7.5 " + demo, "0.075 for 7.5%"},
      {"predict --catalog nowhere " + demo, "no such folder"},
      {"predict --packer bset " + demo, "is not a packer"},
      {"predict --advice maybe " + demo, "auto, always or never"},
      {"predict --export-problem nowhere/p.json " + demo, "cannot be written"},
      {"pack --time-limit 2m examples/problem.json", "write seconds"},
      {"pack scenarios/web-scale-out/cluster.yaml", "--export-problem"},
      {"check " + demo, "--plan"},
      {"check --plan CMakePresets.json " + demo, "is not a plan"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = provsim(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Driver, AMistypedZoneIsAWarningOnStandardError) {
  const Outcome outcome = provsim("predict --unavailable spot/us-east1a " + demo);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: the unavailable zone us-east1a is none of us-east-1a"));
}

TEST(Driver, NamesFromTheInputCannotSteerTheTerminal) {
  Folder folder;
  const Outcome outcome =
      provsim("predict " +
              folder.write("pod.yaml", object("Pod", R"("\e[2J{}")", "spec: " + pod_spec("", "typo: 1"))).string());
  EXPECT_THAT(outcome.out, HasSubstr(R"(default/\x1b[2J{})"));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace test
