#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

packing::Problem ruled_problem() {
  return {.items = {{"web", {2, 1}, 4}, {"db", {1, 1}, 2, 0}, {"job", {1, 1}, 3}},
          .types = {{"a", {6, 6}, 2, 2, {{0, 2}}}, {"b", {6, 6}, 3, std::nullopt, {{0, 2}}, {{0, 1}}}},
          .type_sets = {{"zone-a", {0}}, {"zone-b", {1}}},
          .supplies = {{"cores", 6}},
          .bin_limits = {{{1, 2}, 2}},
          .conflicts = {{{0}, {1}}},
          .zone_quotas = {{{0}, {{0, 2, 3}, {1, 0, 4}}}},
          .dimensions = {"cpu", "memory"}};
}

TEST(Violations, NoneForBinsThatKeepEveryRule) {
  EXPECT_THAT(packing::violations(ruled_problem(), {{0, {0, 0, 2, 2}}, {0, {1, 1}}, {1, {0, 0, 2}}}), IsEmpty());
}

TEST(Violations, EachBrokenRuleIsNamed) {
  const std::vector<std::pair<std::vector<packing::Bin>, std::string>> cases{
      {{{0, {0, 0, 0, 2}}}, "cpu"},
      {{{1, {1}}}, "db"},
      {{{0, {1, 1}}, {0, {1}}}, "its count is 2"},
      {{{0, {2}}, {0, {2}}, {0, {2}}}, "available"},
      {{{0, {2}}, {0, {2}}, {1, {2}}, {1, {0}}}, "cores"},
      {{{0, {1, 2, 2}}}, "limit"},
      {{{1, {2, 2}}}, "limit"},
      {{{0, {0, 1}}}, "conflict"},
      {{{0, {0, 0}}, {0, {0, 0}}}, "quota"},
      {{{1, {0, 0, 0}}}, "quota"},
      {{{2, {0}}}, "type"},
      {{{0, {3}}}, "item"}};
  for (const auto& [bins, word] : cases)
    EXPECT_THAT(packing::violations(ruled_problem(), bins), ElementsAre(HasSubstr(word))) << word;
}

TEST(Validate, NamesThePartThatMakesNoSense) {
  using Problem = packing::Problem;
  const std::vector<std::pair<std::function<void(Problem&)>, std::string>> cases{
      {[](Problem& p) {
         p.items[1].size = {7, 1};
       },
       "item 1 (db): it fits no bin: it needs 7 of cpu"},
      {[](Problem& p) { p.items[0].size = {1}; }, "item 0 (web): its size has 1 dimension"},
      {[](Problem& p) { p.items[0].size[0] = -1; }, "size is -1"},
      {[](Problem& p) { p.items[2].count = packing::max_copies; }, "past the limit"},
      {[](Problem& p) { p.items[0].type_set = 9; }, "there is no type set 9"},
      {[](Problem& p) { p.types[0].cost = packing::max_amount; }, "cost is"},
      {[](Problem& p) { p.types.clear(); }, "no bin type"},
      {[](Problem& p) {
         p.bin_limits[0].items = {1, 1};
       },
       "lists item 1 twice"},
      {[](Problem& p) { p.zone_quotas[0].zones[1].type_set = 0; }, "in two of its zones"},
      {[](Problem& p) { p.zone_quotas[0].zones[1].least = 3; }, "more copies than its items have"}};
  for (const auto& [spoil, message] : cases) {
    Problem problem = ruled_problem();
    spoil(problem);
    EXPECT_THAT(error_of([&] { packing::validate(problem); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace test
