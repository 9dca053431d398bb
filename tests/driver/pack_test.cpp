#include <nlohmann/json.hpp>

#include "support/driver.hpp"
#include "support/run.hpp"

namespace test {
namespace {

TEST(PackCommand, JsonCountsCopiesInFileOrderAndHasSecondsOnlyWithTiming) {
  Folder folder;
  const std::string file = folder.write("a.txt", "2\n10\n6 2\n4 1\n").string();
  const auto result = nlohmann::json::parse(provsim("pack -o json --packer first-fit " + file).out)["results"][0];
  EXPECT_EQ(result["bins"].dump(), R"([{"items":[0,2],"type":0},{"items":[1],"type":0}])");
  EXPECT_EQ(result["cost"], 2);
  EXPECT_EQ(result["lowerBound"], 2);
  EXPECT_EQ(result["optimal"], true);
  EXPECT_EQ(result["instance"], file);
  EXPECT_FALSE(result.contains("seconds"));
  EXPECT_TRUE(nlohmann::json::parse(provsim("pack -o json --timing " + file).out)["results"][0].contains("seconds"));
}

TEST(PackCommand, ATableHasATotalForEachPackerAndAFailedOneCostsOnlyItsRows) {
  Folder folder;
  folder.write("a.txt", "1\n10\n6 2\n");
  folder.write("b.txt", "1\n10\n6 3\n");
  const Outcome outcome = provsim("pack --packer l2,best-fit --packer exec:false " + folder.path().string());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(testing::ContainsRegex("all 2 +l2 +5 +5 +5 +optimal"), HasSubstr("l2: 2 of 2 proven optimal."),
                    testing::ContainsRegex("all 2 +best-fit +5"), HasSubstr("exits with status 1")));
}

TEST(PackCommand, APackingAboveItsBoundOrWithCopiesLeftOutIsNotCalledOptimal) {
  Folder folder;
  const std::string wasteful = folder.write("a.txt", "2\n10\n3 3\n7 3\n").string();
  EXPECT_THAT(provsim("pack --packer first-fit " + wasteful).out,
              AllOf(HasSubstr("33.34%"), Not(HasSubstr("optimal"))));
  const std::string scarce = folder
                                 .write("b.json", R"({"apiVersion": "provsim/v1", "kind": "PackingProblem",
      "items": [{"size": [6], "count": 2}], "binTypes": [{"capacity": [10], "cost": 1, "available": 1}]})")
                                 .string();
  EXPECT_EQ(nlohmann::json::parse(provsim("pack -o json " + scarce).out)["results"][0]["optimal"], false);
}

TEST(PackCommand, TakesTheProblemThatPredictExportsAndLeavesInputsAlone) {
  Folder folder;
  const std::string file = (folder.path() / "problem.json").string();
  EXPECT_EQ(provsim(fmt::format("predict --export-problem {} {}", file, demo)).out, provsim("predict " + demo).out);
  EXPECT_THAT(provsim("pack --packer karpenter " + file).out, HasSubstr("0.1317"));

  const std::string input = folder.write("pod.yaml", pod("a")).string();
  EXPECT_THAT(provsim(fmt::format("predict --export-problem {0} {0}", input)).err,
              HasSubstr("would overwrite the input"));
  EXPECT_EQ(contents_of(input), pod("a"));
}

TEST(PackCommand, APackedPredictionRepeatsOnAnyThreadsAndPassesTheCheck) {
  const std::string arguments = "--packer priced-greedy --effort 5 " + demo;
  const std::string plan = provsim("predict -o json " + arguments).out;
  EXPECT_EQ(nlohmann::json::parse(plan)["packer"], "priced-greedy");
  EXPECT_EQ(provsim("predict -o json --threads 1 " + arguments).out, plan);
  Folder folder;
  EXPECT_EQ(provsim(fmt::format("check --plan {} {}", folder.write("plan.json", plan).string(), arguments)).status, 0);
}

}  // namespace
}  // namespace test
