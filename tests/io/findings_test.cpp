// Inputs that once crashed a reader, or took it too long.

#include "support/run.hpp"

namespace test {
namespace {

std::string repeated(const std::string& text, int times) {
  return fmt::format("{}", fmt::join(std::vector(static_cast<std::size_t>(times), text), ""));
}

TEST(Findings, ABadStartInAFileWithALongName) {
  Folder folder;
  const auto file =
      folder.write("a-long-name.yaml", "{apiVersion: provsim/v1, kind: Scenario, spec: {start: 2026-03-02}}");
  EXPECT_THAT(error_of([&] { sim::read_scenario({file}); }), HasSubstr("is not a time"));
}

TEST(Findings, ALaunchTemplateThatIsNoMapping) {
  EXPECT_THAT(error_of({R"({"AutoScalingGroups": [{"AutoScalingGroupName": "a-name-that-is-long-enough",
                                                   "AvailabilityZones": ["us-east-1a"], "LaunchTemplate": "x"}]})"}),
              HasSubstr("should be a mapping"));
}

TEST(Findings, AnEventThatAppliesTooManyPods) {
  const std::string scenario =
      fmt::format("{{apiVersion: provsim/v1, kind: Scenario, spec: {{events: [{{at: 1m, apply: [{}, {}]}}]}}}}",
                  deployment("a", 600'000), deployment("b", 600'000));
  EXPECT_THAT(error_of([&] { sim::parse_scenario({scenario}); }), HasSubstr("1200000 pods"));
}

TEST(Findings, ASyntaxErrorInTheMetadataOfADocument) {
  EXPECT_THAT(error_of([] { sim::parse_snapshot({R"({"metadata": {"name": "a"~, "spec": {}}})"}); }),
              HasSubstr("line 1, column 26"));
}

TEST(Findings, MergesWithinMerges) {
  const std::string text = "z: " + repeated("{<<: ", 150) + "{a: " + repeated("x", 200'000) + repeated("}", 151);
  EXPECT_THAT(error_of([&] { sim::parse_snapshot({text}); }), HasSubstr("16 times"));
}

TEST(Findings, AliasesThatAddUpToADepthPastTheLimit) {
  const auto nested = [](const std::string& core) { return repeated("[", 150) + core + repeated("]", 150); };
  EXPECT_THAT(error_of([&] { sim::parse_snapshot({"a: &a " + nested("1") + "\nb: " + nested("*a")}); }),
              HasSubstr("nested deeper"));
}

TEST(Findings, AFileThatUnpacksAThousandfold) {
  Folder folder;
  const auto file = folder.write("zeros.json.gz", std::string(std::size_t{65} << 20, ' '));
  EXPECT_THAT(error_of([&] { sim::read_snapshot({file}); }), HasSubstr("500 times"));
}

TEST(Findings, RequestsWhoseSumOverflows) {
  sim::Resources total{.memory = sim::detail::max_quantity};
  EXPECT_THAT(error_of([&] { total += sim::Resources(total); }), HasSubstr("check their units"));
}

}  // namespace
}  // namespace test
