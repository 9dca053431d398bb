#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/driver.hpp"
#include "support/run.hpp"

namespace test {
namespace {

const std::string incident = " scenarios/stranded-volumes/*.yaml --unavailable spot/ap-northeast-2a";

TEST(ExplainCommand, WritesTheFixedFieldsAndAFixIsAPatchFile) {
  const auto json = nlohmann::json::parse(provsim("explain -o json" + incident).out);
  for (const char* path : {"reason", "evidence", "pods/1", "message", "fixes/0/description", "fixes/0/pendingPodsAfter",
                           "fixes/0/addedHourlyCost", "fixes/0/patches/0/kind", "fixes/0/patches/0/namespace",
                           "fixes/0/patches/0/name", "fixes/0/patches/0/mergePatch/spec"}) {
    EXPECT_TRUE(json["causes"][0].contains(nlohmann::json::json_pointer(std::string("/") + path))) << path;
  }
  Folder folder;
  const std::string patch = " --patch " + folder.write("fix.json", json["causes"][0]["fixes"][0].dump()).string();
  for (const std::string command : {"predict", "explain"}) {
    EXPECT_EQ(provsim(command + incident).status, 0);
    EXPECT_EQ(provsim(fmt::format("{} --fail-on pending{}", command, incident)).status, 1);
    EXPECT_EQ(provsim(fmt::format("{} --fail-on pending{}{}", command, incident, patch)).status, 0);
  }
}

TEST(ExplainCommand, AShellPassesEachPatchOnWordForWord) {
  const auto patch =
      nlohmann::json::parse(provsim("explain -o json" + incident).out)["causes"][0]["fixes"][0]["patches"][0];
  Folder folder;
  const std::string words = folder.write("words", "").string();
  const auto script = folder.write(
      "fix.sh", fmt::format("kubectl() {{ printf %s \"$6\" > {}; }}\n{}", words, patch["command"].get<std::string>()));
  ASSERT_EQ(provsim("--version && sh " + script.string()).status, 0);
  EXPECT_EQ(nlohmann::json::parse(contents_of(words)), patch["mergePatch"]);
}

TEST(RehearseCommand, IsAGateAndGivesTheSameBytesOnAnyNumberOfThreads) {
  const std::string cluster = " scenarios/stranded-volumes/cluster.yaml";
  const Outcome outcome = provsim("rehearse -o json --fail-on pending" + cluster);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, provsim("rehearse -o json --threads 1" + cluster).out);
  const auto fault = nlohmann::json::parse(outcome.out)["faults"][0];
  EXPECT_EQ(fault["fault"], "*/ap-northeast-2a");
  EXPECT_EQ(fault["pendingPods"], 2);
  EXPECT_EQ(fault["causes"][0]["reason"], "VolumeZoneHasNoCapacity");
  EXPECT_EQ(provsim("rehearse --fail-on pending --fault spot/ap-northeast-2c" + cluster).status, 0);
  EXPECT_THAT(provsim("rehearse --fail-on cost" + cluster).err, HasSubstr("write pending"));
}

}  // namespace
}  // namespace test
