#include "sim/base/cron.hpp"

#include "sim/io/arguments.hpp"

#include "support/run.hpp"

namespace test {
namespace {

TEST(Cron, FiresWithinTheLastHourOfAMondayMorning) {
  const sim::Time now = sim::detail::parse_time("2026-06-01T09:30:00Z").value_or(sim::Time{});
  const std::map<std::string, bool> cases{{"0 9 * * MON-FRI", true}, {"0 9 * * sat,sun", false}, {"30 9 * * *", true},
                                          {"30 8 * * *", false},     {"*/45 * * jun ?", true},   {"0 1/4 * * *", true},
                                          {"0 9 15 * 1", true},      {"0 9 15 * *", false},      {"@hourly", true},
                                          {"@daily", false}};
  for (const auto& [text, fires] : cases) {
    const auto cron = sim::detail::Cron::parse(text);
    EXPECT_EQ(cron ? std::optional(cron->fires_between(now - std::chrono::hours(1), now)) : std::nullopt, fires)
        << text;
  }
}

TEST(Cron, RefusesWhatIsNotFiveFieldsInRange) {
  for (const char* text : {"", "* * * *", "60 * * * *", "* * 0 * *", "* * * * 7", "*/0 * * * *", "5-1 * * * *",
                           "a * * * *", "1,,2 * * * *", "@often"})
    EXPECT_FALSE(sim::detail::Cron::parse(text)) << text;
}

}  // namespace
}  // namespace test
