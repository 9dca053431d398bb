#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/io/packing.hpp"

#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

RC_GTEST_PROP(FleetBound, NeverExceedsTheExactOptimum, (std::uint32_t seed)) {
  const packing::Problem problem = ProblemMaker(seed).make(5, 3, 5);
  const packing::Solution optimum = packing::pack(problem, "exact", {.effort = 500});
  RC_PRE(optimum.unplaced.empty());
  for (const std::int64_t effort : {0, 1, 10}) {
    for (const packing::Cost known : {optimum.cost, optimum.cost + 1, 3 * optimum.cost})
      RC_ASSERT(packing::fleet_bound(problem, known, {.effort = effort}) <= optimum.cost);
  }
}

TEST(FleetBound, KnowsThatBinsAreWhole) {
  // Two and a half large bins would cost 250.
  const packing::Problem problem{.items = {{.size = {1}, .count = 250}},
                                 .types = {{.capacity = {100}, .cost = 100}, {.capacity = {30}, .cost = 41}}};
  EXPECT_EQ(packing::lower_bounds(problem).best(), 250);
  EXPECT_EQ(packing::fleet_bound(problem, 300, {.effort = 5}), 282);
}

packing::Problem problem_with(packing::ZoneQuota quota) {
  return {.items = {{.size = {1}, .count = 60}, {.size = {1}, .count = 40, .type_set = 1}},
          .types = {{.capacity = {100}, .cost = 10}, {.capacity = {100}, .cost = 11}},
          .type_sets = {{"a", {0}}, {"b", {1}}},
          .zone_quotas = {std::move(quota)}};
}

TEST(FleetSearch, ChoosesTheZoneThatHasRoomOverTheCheaperOne) {
  const packing::Problem problem = problem_with({.items = {0}, .zones = {{0, 0, 60}, {1, 0, 60}}, .one_zone = true});
  EXPECT_EQ(packing::pack(problem, "priced-greedy").cost, 21);
  const packing::Solution best = packing::pack(problem, "best", {.effort = 5});
  EXPECT_EQ(best.cost, 11);
  EXPECT_EQ(best.lower_bound, 11);
}

TEST(ZoneQuota, RaisesTheLinearBoundsByTheCopiesThatAZoneMustGet) {
  EXPECT_EQ(packing::lower_bounds(problem_with({{0}, {{0, 30, 60}, {1, 0, 60}}})).best(), 21);
}

TEST(ZoneQuota, OfOneZoneIsBrokenByCopiesInTwoAndSurvivesAFile) {
  Folder folder;
  const auto file = folder.write("zones.json", sim::to_json(problem_with({{0}, {{0, 0, 60}, {1, 0, 60}}, true})));
  const packing::Problem problem = sim::read_instances({file}).instances.at(0).problem;
  EXPECT_THAT(packing::violations(problem, {{0, {0, 0}}, {1, {1}}}), IsEmpty());
  EXPECT_THAT(packing::violations(problem, {{0, {0}}, {1, {0}}}), ElementsAre(HasSubstr("several zones")));
}

}  // namespace
}  // namespace test
