#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

/// Draws problems with a few items to a bin, where the linear program often falls short of the optimum.
class TightProblemMaker {
 public:
  explicit TightProblemMaker(std::uint64_t seed) : generator_(seed) {}

  /// `scale` multiplies the sizes and capacities.
  packing::Problem make(std::size_t dimensions, std::int64_t items, packing::Amount scale = 1) {
    packing::Problem problem;
    for (std::int64_t type = between(0, 2); type >= 0; --type) {
      problem.types.push_back({.capacity = std::vector<packing::Amount>(dimensions, (30 + 7 * type) * scale),
                               .cost = between(5, 9) + 2 * type});
    }
    while (std::ssize(problem.items) < items) {
      packing::Item& item = problem.items.emplace_back(packing::Item{.count = between(1, 3)});
      while (item.size.size() < dimensions) item.size.push_back(between(5 * scale, 19 * scale));
    }
    if (between(0, 1) == 0) problem.bin_limits = {{{0, 1, 2}, between(1, 3)}};
    if (between(0, 1) == 0) problem.conflicts = {{{1, 3}, {3, 4}}};
    return problem;
  }

  /// Full bins of 1,000, each cut into three items.
  packing::Problem triplets(int bins) {
    packing::Problem problem{.types = {{.capacity = {1000}}}};
    for (int bin = 0; bin < bins; ++bin) {
      const packing::Amount first = between(380, 490);
      const packing::Amount second = between(250, (1000 - first) / 2);
      for (const packing::Amount size : {first, second, 1000 - first - second})
        problem.items.push_back({.size = {size}});
    }
    return problem;
  }

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(generator_() % static_cast<std::uint64_t>(high - low + 1));
  }

  std::mt19937_64 generator_;
};

/// Checks branch and price against the exhaustive search. Returns whether the proof needed more than the pattern bound.
bool expect_proof_of_optimum(const packing::Problem& problem) {
  const packing::Solution optimum = packing::pack(problem, "exact", {.effort = 1000, .threads = 1});
  if (!optimum.unplaced.empty()) return false;
  EXPECT_EQ(optimum.lower_bound, optimum.cost);
  for (const std::int64_t effort : {1, 3})
    EXPECT_LE(packing::pack(problem, "branch-and-price", {.effort = effort}).lower_bound, optimum.cost);
  const packing::Solution found = packing::pack(problem, "branch-and-price", {.effort = 1000});
  if (!found.unplaced.empty()) {  // the greedy start ran out of supplies
    EXPECT_EQ(found.lower_bound, 0);
    return false;
  }
  EXPECT_EQ(found.cost, optimum.cost);
  EXPECT_EQ(found.lower_bound, optimum.cost);
  return packing::lower_bounds(problem, {.effort = 20}).pattern < optimum.cost;
}

TEST(BranchAndPrice, ProvesTheExhaustiveOptimumUnderEveryRuleButZoneQuotas) {
  int branched = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    packing::Problem problem = ProblemMaker(seed).make(6, 3, 4);
    problem.zone_quotas.clear();
    branched += expect_proof_of_optimum(problem) ? 1 : 0;
  }
  EXPECT_GT(branched, 10) << "too few of these problems test the branching";
}

TEST(BranchAndPrice, ProvesTheExhaustiveOptimumWithFewItemsToABin) {
  int branched = 0;
  for (std::uint64_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    const packing::Amount scale = seed % 2 == 0 ? 1 : 100'003;  // too large for the table of one dimension to be exact
    branched += expect_proof_of_optimum(TightProblemMaker(seed).make(seed % 3 == 0 ? 2 : 1, 7, scale)) ? 1 : 0;
  }
  EXPECT_GT(branched, 10) << "too few of these problems test the branching";
}

TEST(BranchAndPrice, TellsApartCostsThatDifferByLessThanTheSolversTolerance) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    packing::Problem problem = TightProblemMaker(seed).make(1 + seed % 2, 5);
    packing::Cost extra = 0;
    for (packing::BinType& type : problem.types) {
      type.cost = type.cost * 1'000'000'000'000 + extra;
      ++extra;
    }
    expect_proof_of_optimum(problem);
  }
}

TEST(BranchAndPrice, ClaimsNoMoreThanTheOptimumUnderZoneQuotas) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const packing::Problem problem = ProblemMaker(seed).make(5, 3, 4);
    if (problem.zone_quotas.empty()) continue;
    const packing::Solution optimum = packing::pack(problem, "exact", {.effort = 1000, .threads = 1});
    if (!optimum.unplaced.empty()) continue;
    EXPECT_LE(packing::pack(problem, "branch-and-price", {.effort = 100}).lower_bound, optimum.cost) << seed;
  }
}

TEST(BranchAndPrice, ProvesThatTwoOddCyclesNeedABinMoreThanTheirPatternBound) {
  // Only neighbours in one of two rings of five may share a bin. Half of each such bin covers a ring in two and a half.
  packing::Problem problem{.types = {{.capacity = {2}}}};
  for (std::size_t a = 0; a < 10; ++a) {
    problem.items.push_back({.size = {1}});
    for (std::size_t b = 0; b < a; ++b) {
      if (a / 5 != b / 5 || (a - b != 1 && a - b != 4)) problem.conflicts.push_back({{a}, {b}});
    }
  }
  EXPECT_EQ(packing::lower_bounds(problem, {.effort = 20}).pattern, 5);
  EXPECT_EQ(packing::pack(problem, "branch-and-price").lower_bound, 6);
}

TEST(Best, FindsHundredsOfPerfectTripletsOnAnyNumberOfThreads) {
  const packing::Problem problem = TightProblemMaker(1).triplets(100);
  const packing::Solution alone = packing::pack(problem, "best", {.effort = 500, .threads = 1});
  EXPECT_EQ(alone.cost, 100);
  EXPECT_EQ(alone.lower_bound, 100);
  EXPECT_EQ(packing::pack(problem, "best", {.effort = 500, .threads = 4}), alone);
}

TEST(Best, ProvesAPricedOptimumThatIsTooLargeForTheExhaustiveSearch) {
  const packing::Problem problem{.items = {{.size = {4}, .count = 10'001}},
                                 .types = {{.capacity = {8}, .cost = 7}, {.capacity = {12}, .cost = 10}}};
  const packing::Solution found = packing::pack(problem, "best", {.effort = 100});
  EXPECT_EQ(found.cost, 3333 * 10 + 7);
  EXPECT_EQ(found.lower_bound, found.cost);
}

}  // namespace
}  // namespace test
