#include "support/problems.hpp"
#include "support/run.hpp"

namespace test {
namespace {

packing::Problem plain_problem(const std::vector<packing::Amount>& sizes, packing::Amount capacity = 10) {
  packing::Problem problem{.types = {{.capacity = {capacity}}}};
  for (const packing::Amount size : sizes) problem.items.push_back({.size = {size}});
  return problem;
}

std::vector<std::vector<std::size_t>> contents(const packing::Problem& problem, const std::string& packer) {
  return sim::detail::map_to_vector(packing::pack(problem, packer, {.effort = 20}).bins, &packing::Bin::items);
}

TEST(Fit, FirstBestAndWorstChooseTheBinsThatTheyAreNamedFor) {
  const packing::Problem problem = plain_problem({7, 8, 6, 2});
  EXPECT_THAT(contents(problem, "first-fit"), Contains(ElementsAre(0, 3)));
  EXPECT_THAT(contents(problem, "best-fit"), Contains(ElementsAre(1, 3)));
  EXPECT_THAT(contents(problem, "worst-fit"), Contains(ElementsAre(2, 3)));
}

TEST(Fit, DecreasingOrderSavesTheBinThatSmallItemsFirstWouldWaste) {
  const packing::Problem problem = plain_problem({3, 3, 3, 7, 7, 7});
  EXPECT_THAT(contents(problem, "first-fit"), SizeIs(4));
  for (const char* order : {"", "-sum", "-max"})
    EXPECT_THAT(contents(problem, std::string("first-fit-decreasing") + order), SizeIs(3));
}

TEST(BinCentric, PairsItemsThatComplementEachOther) {
  const packing::Problem problem{.items = {{.size = {5, 3}, .count = 4}, {.size = {3, 5}, .count = 4}},
                                 .types = {{.capacity = {10, 10}}}};
  for (const char* packer : {"dot-product", "l2"})
    EXPECT_THAT(contents(problem, packer), Each(ElementsAre(0, 1))) << packer;
}

TEST(PricedGreedy, BuysTwoSmallBinsWhereKarpenterFillsOneDearOne) {
  const packing::Problem problem{.items = {{.size = {4}, .count = 2}},
                                 .types = {{.capacity = {4}, .cost = 2}, {.capacity = {16}, .cost = 9}}};
  EXPECT_EQ(packing::pack(problem, "priced-greedy").cost, 4);
  EXPECT_EQ(packing::pack(problem, "karpenter").cost, 9);
}

TEST(Search, FindsThePerfectTripletsThatEveryGreedyMisses) {
  std::vector<packing::Amount> sizes;
  for (packing::Amount i = 0; i < 20; ++i) sizes.insert(sizes.end(), {400 + 4 * i, 255 + i % 7, 345 - 4 * i - i % 7});
  const packing::Problem problem = plain_problem(sizes, 1000);
  for (const char* greedy : {"first-fit-decreasing", "dot-product"})
    EXPECT_GT(packing::pack(problem, greedy).cost, 20) << greedy;
  for (const char* search : {"column-generation", "best"})
    EXPECT_EQ(packing::pack(problem, search, {.effort = 200}).cost, 20) << search;
  EXPECT_LT(packing::pack(problem, "local-search", {.effort = 20}).cost, packing::pack(problem, "dot-product").cost);
}

TEST(Search, AnEffortGivesTheSameBinsOnAnyNumberOfThreads) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const packing::Problem problem = ProblemMaker(seed).make(40, 5, 6);
    const packing::Solution alone = packing::pack(problem, "best", {.effort = 8, .threads = 1});
    for (const unsigned threads : {2U, 3U, 16U})
      EXPECT_EQ(packing::pack(problem, "best", {.effort = 8, .threads = threads}), alone) << seed;
  }
}

TEST(Search, WithNoTimeAtAllEveryPackerStillPlacesEveryCopy) {
  const packing::Problem problem{.items = {{.size = {3, 1}, .count = 40}, {.size = {1, 4}, .count = 30}},
                                 .types = {{.capacity = {8, 8}, .cost = 3}, {.capacity = {4, 9}, .cost = 2}}};
  for (const packing::NamedPacker& packer : packing::Registry::built_in().all())
    EXPECT_THAT(packing::pack(problem, packer, {.seconds = 0}).unplaced, IsEmpty()) << packer.name;
}

TEST(Pack, UsesOpenBinsFirstAndListsWhatTheSupplyLeavesOut) {
  const packing::Problem problem{
      .items = {{.size = {5}, .count = 6}},
      .types = {packing::open_bin("running", {7}), {.capacity = {10}, .cost = 4, .uses = {{0, 2}}}},
      .supplies = {{"cores", 5}}};
  const packing::Solution solution = packing::pack(problem, "best", {.effort = 5});
  EXPECT_EQ(solution.cost, 8);
  EXPECT_THAT(solution.unplaced, ElementsAre(0));
}

TEST(Pack, SendsCopiesToADearZoneOnlyAsFarAsItsQuotaAsks) {
  const packing::Problem problem{.items = {{.size = {1}, .count = 100}},
                                 .types = {{.capacity = {1}, .cost = 5}, {.capacity = {1}, .cost = 1}},
                                 .type_sets = {{"a", {0}}, {"b", {1}}},
                                 .zone_quotas = {{{0}, {{0, 30, 100}, {1, 0, 100}}}}};
  EXPECT_EQ(packing::pack(problem, "first-fit").cost, 30 * 5 + 70);
}

TEST(Pack, AnItemThatFitsOnlyATypeThatHasRunOutIsLeftOut) {
  const packing::Problem problem{.items = {{.size = {5}}},
                                 .types = {{.capacity = {9}, .available = 0}, {.capacity = {4}}}};
  for (const packing::NamedPacker& packer : packing::Registry::built_in().all())
    EXPECT_THAT(packing::pack(problem, packer, {.effort = 1}).unplaced, ElementsAre(0)) << packer.name;
  EXPECT_EQ(packing::lower_bounds(problem).per_type, 0);
}

TEST(Pack, AnEmptyProblemCostsNothing) {
  for (const packing::NamedPacker& packer : packing::Registry::built_in().all()) {
    EXPECT_EQ(packing::pack({}, packer), packing::Solution{}) << packer.name;
    EXPECT_EQ(packing::pack(plain_problem({}), packer), packing::Solution{}) << packer.name;
  }
  EXPECT_EQ(packing::lower_bounds({}).best(), 0);
}

TEST(Registry, TakesAnyCallableAndChecksItsAnswer) {
  packing::Registry registry = packing::Registry::built_in();
  registry.add("heap", "all in one", [](const packing::Problem&, const packing::Budget&) {
    return packing::Solution{{{0, {0, 1}}}};
  });
  EXPECT_EQ(packing::pack(plain_problem({5, 5}), registry["heap"]).cost, 1);
  EXPECT_THROW(packing::pack(plain_problem({5, 6}), registry["heap"]), packing::PackerError);
  EXPECT_THAT(error_of([&] { static_cast<void>(registry["bset"]); }),
              AllOf(HasSubstr("\"bset\" is not a packer"), HasSubstr("best, ")));
}

TEST(Exact, RefusesAProblemThatIsFarTooLarge) {
  EXPECT_THROW(packing::pack({.items = {{.size = {1}, .count = 1001}}, .types = {{.capacity = {3}}}}, "exact"),
               packing::PackerError);
}

}  // namespace
}  // namespace test
