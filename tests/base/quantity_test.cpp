#include "sim/base/quantity.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/base/time.hpp"
#include "sim/io/arguments.hpp"

namespace sim::detail {
namespace {

TEST(Quantity, ReadsEverySuffix) {
  const std::map<std::string, std::int64_t> cases{{"0", 0},
                                                  {"+7", 7},
                                                  {"1k", 1000},
                                                  {"1Ki", 1024},
                                                  {"1.5Gi", 1610612736},
                                                  {"500M", 500'000'000},
                                                  {"12e6", 12'000'000},
                                                  {"1E", 1'000'000'000'000'000'000},
                                                  {"1E3", 1000},
                                                  {".5Ki", 512},
                                                  {"2.", 2},
                                                  {"4Ei", max_quantity},
                                                  {"3000m", 3}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(parse_quantity(text), bytes) << text;
}

TEST(Quantity, RoundsUpToTheUnit) {
  EXPECT_EQ(parse_quantity("107374182400m"), 107374183);
  EXPECT_EQ(parse_quantity("0.0001", 3), 1);
  EXPECT_EQ(parse_quantity("250000n", 3), 1);
  EXPECT_EQ(parse_quantity("1e-99"), 1);
}

TEST(Quantity, RefusesWhatKubernetesRefusesAndWhatOverflows) {
  for (const char* text : {"", ".", "2 cores", "1GB", "1gi", "1K", "1,5", "1.2.3", "-1", "1e", "Mi", "1 ", "5Ei",
                           "1e99", "99999999999999999999999999999999999999999999"}) {
    EXPECT_EQ(parse_quantity(text), std::nullopt) << text;
  }
}

RC_GTEST_PROP(Quantity, ReadsBackWhatItWrites, (std::uint32_t amount, std::uint8_t shift)) {
  const std::int64_t value = std::int64_t{amount} << (shift % 30);
  RC_ASSERT(parse_quantity(format_bytes(value)).value_or(-1) == value);
  RC_ASSERT(parse_quantity(format_millis(value), 3).value_or(-1) == value);
}

TEST(Time, OffsetsAndFractionsNameTheSameInstant) {
  EXPECT_EQ(parse_time("1970-01-02T00:00:01Z"), Time(std::chrono::seconds(86401)));
  EXPECT_EQ(parse_time("2026-06-01T21:00:00.25+09:00"), parse_time("2026-06-01T12:00:00Z"));
  for (const char* text : {"2026-02-30T00:00:00Z", "2026-06-01", "2026-06-01T12:00:00", "2026-06-01T25:00:00Z"})
    EXPECT_EQ(parse_time(text), std::nullopt) << text;
}

TEST(Duration, AddsItsParts) {
  EXPECT_EQ(parse_duration("1h30m"), std::chrono::minutes(90));
  EXPECT_EQ(parse_duration("0.5s20ms"), Duration(520));
  for (const char* text : {"", "30", "1d", "h"}) EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

}  // namespace
}  // namespace sim::detail
