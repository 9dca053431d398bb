#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

/// Tries every copy in every bin, in a new bin of every type, and nowhere. It knows the rules only through
/// `violations`.
class BruteForce {
 public:
  explicit BruteForce(const packing::Problem& problem) : problem_(problem) {
    for (std::size_t i = 0; i < problem.items.size(); ++i)
      copies_.insert(copies_.end(), static_cast<std::size_t>(problem.items[i].count), i);
    best.first = copies_.size();
    go_on(0, {});
  }

  std::pair<std::size_t, packing::Cost> best;

 private:
  void go_on(std::size_t next, std::pair<std::size_t, packing::Cost> score) {
    if (score >= best || !packing::violations(problem_, bins_).empty()) return;
    if (next == copies_.size()) {
      best = score;
      return;
    }
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {  // NOLINT(modernize-loop-convert): the list grows meanwhile
      bins_[bin].items.push_back(copies_[next]);
      go_on(next + 1, score);
      bins_[bin].items.pop_back();
    }
    for (std::size_t type = 0; type < problem_.types.size(); ++type) {
      bins_.push_back({type, {copies_[next]}});
      go_on(next + 1, {score.first, score.second + problem_.types[type].cost});
      bins_.pop_back();
    }
    go_on(next + 1, {score.first + 1, score.second});
  }

  const packing::Problem& problem_;
  std::vector<std::size_t> copies_;
  std::vector<packing::Bin> bins_;
};

RC_GTEST_PROP(Exact, FindsWhatBruteForceFinds, (std::uint32_t seed)) {
  const packing::Problem problem = ProblemMaker(seed).make(3, 2, 3);
  RC_ASSERT(score_of(packing::pack(problem, "exact", {.effort = 200})) == BruteForce(problem).best);
}

RC_GTEST_PROP(Bounds, NoneExceedsTheExactOptimum, (std::uint32_t seed)) {
  const packing::Problem problem = ProblemMaker(seed).make(5, 3, 4);
  const packing::Solution optimum = packing::pack(problem, "exact", {.effort = 500});
  RC_PRE(optimum.unplaced.empty());
  RC_ASSERT(optimum.lower_bound == optimum.cost);
  for (const std::int64_t effort : {0, 4}) {
    const packing::Bounds bounds = packing::lower_bounds(problem, {.effort = effort});
    for (const packing::Cost bound : {bounds.pooled, bounds.per_type, bounds.pattern, bounds.exhaustive})
      RC_ASSERT(bound <= optimum.cost);
  }
}

RC_GTEST_PROP(Packers, EachKeepsEveryRuleAndNoneBeatsOrOverstatesTheOptimum, (std::uint32_t seed)) {
  const packing::Problem problem = ProblemMaker(seed).make(4, 3, 4);
  const packing::Solution optimum = packing::pack(problem, "exact", {.effort = 500});
  for (const packing::NamedPacker& packer : packing::Registry::built_in().all()) {
    const packing::Solution solution =
        packing::pack(problem, packer, {.effort = 1, .threads = 1});  // which checks the rules
    RC_ASSERT(score_of(solution) >= score_of(optimum));
    RC_ASSERT(!optimum.unplaced.empty() || solution.lower_bound <= optimum.cost);
  }
}

TEST(Bounds, PerTypeKnowsThatAnItemCannotUseTheCheapType) {
  const packing::Problem problem{.items = {{.size = {1}, .count = 1000}, {.size = {1}, .count = 1000, .type_set = 0}},
                                 .types = {{.capacity = {10}, .cost = 1}, {.capacity = {10}, .cost = 3}},
                                 .type_sets = {{"dear", {1}}}};
  const packing::Bounds bounds = packing::lower_bounds(problem);
  EXPECT_EQ(bounds.pooled, 200);
  EXPECT_EQ(bounds.per_type, 400);
}

TEST(Bounds, PatternKnowsThatOnlyTwoFitWhereTwoAndAHalfWould) {
  const packing::Problem problem{.items = {{.size = {4}, .count = 100}, {.size = {10}, .count = 1}, {.size = {1}}},
                                 .types = {{.capacity = {10}}}};
  const packing::Bounds bounds = packing::lower_bounds(problem, {.effort = 20});
  EXPECT_EQ(bounds.per_type, 42);
  EXPECT_EQ(bounds.pattern, 51);
  EXPECT_EQ(bounds.best(), 51);
}

TEST(Bounds, ItemsOfWhichNoTwoShareABinNeedOneEachAtNoEffort) {
  packing::Problem problem{.types = {{.capacity = {1000}}}};
  for (packing::Amount size = 501; size <= 600; ++size) problem.items.push_back({.size = {size}});
  EXPECT_EQ(packing::lower_bounds(problem, {.effort = 0}).best(), 100);
}

}  // namespace
}  // namespace test
