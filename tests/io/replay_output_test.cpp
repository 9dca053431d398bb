#include <nlohmann/json.hpp>

#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;
using sim::Happening;

void note_event(sim::Replay& result, sim::Duration at, Happening kind, const std::vector<std::string>& texts) {
  std::vector<std::uint32_t> places;
  for (const std::string& text : texts) {
    if (!sim::detail::contains(result.texts, text)) result.texts.push_back(text);
    places.push_back(static_cast<std::uint32_t>(std::ranges::find(result.texts, text) - result.texts.begin()));
  }
  places.resize(4);
  result.timeline.push_back({at, kind, places[0], places[1], places[2], places[3]});
}

TEST(ReplayOutput, JsonHasEveryListAndMappingEvenWhenEmpty) {
  const std::string text = sim::to_json(sim::Replay{.summary = {{"cost", "", 1.5}, {"nodes", "", 3}}});
  EXPECT_THAT(text, HasSubstr("\"nodes\": 3,"));
  const auto json = nlohmann::json::parse(text);
  for (const char* list : {"timeline", "nodes", "waits", "pending", "expectations"}) EXPECT_TRUE(json[list].is_array());
  EXPECT_EQ(json["summary"]["launchedByType"], nlohmann::json::object());
  EXPECT_EQ(json["series"]["at"], nlohmann::json::array());
}

TEST(ReplayOutput, AnyTextSurvivesAsJsonAndCannotSteerATerminal) {
  sim::Replay result{.waits = {{{"a/\"b", "a/w"}, 1s, 2s, true, {sim::PendingReason::LaunchDenied, "\xff"}, "\x1b"}}};
  note_event(result, 1500ms, Happening::FaultBegan, {"", "", "", "\"\\\x1b"});
  const auto json = nlohmann::json::parse(sim::to_json(result));
  EXPECT_EQ(json["timeline"][0].dump(),
            R"({"at":1.5,"detail":"\"\\\u001b","event":"FaultBegan","node":null,"pod":null})");
  EXPECT_EQ(json["waits"][0]["pod"], "a/\"b");
  EXPECT_THAT(sim::to_text(result), Not(HasSubstr("\x1b")));
}

TEST(ReplayOutput, LikeEventsOfOneMomentShareALineAndRepeatsCollapse) {
  sim::Replay result;
  for (const std::string pod : {"a/w-1", "a/w-2"}) note_event(result, 38s, Happening::PodScheduled, {"n1", pod, "a/w"});
  for (int i = 1; i <= 3; ++i) note_event(result, i * 1min, Happening::LaunchFailed, {std::to_string(i), "", "", "no"});
  EXPECT_THAT(sim::to_text(result), HasSubstr("  0:00:38  2 pods of a/w scheduled on n1\n"
                                              "  0:01:00  a launch failed: no (3 times, until 0:03:00)\n"));
}

TEST(ReplayOutput, TheTimelineTellsAFaultsEndFromItsStartAndAnEditFromADeletion) {
  sim::Replay result;
  note_event(result, 1s, Happening::FaultBegan, {"", "", "", "failJoins"});
  note_event(result, 2s, Happening::FaultEnded, {"", "", "", "failJoins"});
  for (const std::string job : {"Job a/x", "Job a/y"}) note_event(result, 3s, Happening::Applied, {"", "", "", job});
  note_event(result, 4s, Happening::Deleted, {"", "", "", "Job a/x"});
  EXPECT_THAT(sim::to_text(result), HasSubstr("  0:00:01  fault: failJoins\n  0:00:02  fault over: failJoins\n"
                                              "  0:00:03  applied Job a/x, Job a/y\n  0:00:04  deleted Job a/x\n"));
}

TEST(ReplayOutput, ALongTimelineIsCutButKeepsItsFaults) {
  sim::Replay result;
  for (int i = 0; i < 100; ++i) note_event(result, i * 1s, Happening::NodeLaunched, {fmt::format("n{}", i)});
  note_event(result, 1h, Happening::FaultBegan, {"", "", "", "the zone is lost"});
  EXPECT_THAT(sim::to_text(result),
              AllOf(HasSubstr("the zone is lost"), HasSubstr("61 more lines"), Not(HasSubstr("n39 launched"))));
  EXPECT_THAT(sim::to_text(result, true), AllOf(HasSubstr("n99 launched"), Not(HasSubstr("left out"))));
}

TEST(ReplayOutput, TheTextNamesTheFaultBehindAWaitAndEachFailedExpectation) {
  const sim::Cause cause{sim::PendingReason::LaunchDenied, "EC2 refuses"};
  const sim::Replay result{.checks = {{{.figure = "cost", .max = 1}, 2.5, false}, {{.figure = "nodes"}, 1, true}},
                           .waits = {{{"a/w-1", "a/w"}, 0s, 70s, true, cause, "denyLaunches"},
                                     {{"a/w-2", "a/w"}, 0s, 5min, true, cause, "denyLaunches"}}};
  EXPECT_THAT(sim::to_text(result),
              AllOf(HasSubstr("denyLaunches (LaunchDenied): 2 pods of a/w, for up to 5m\n"), HasSubstr("1 of 2 met"),
                    HasSubstr("FAILED cost is 2.5, and should be at most 1\n")));
}

}  // namespace
}  // namespace test
