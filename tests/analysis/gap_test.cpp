#include "sim/detail/analysis/checked_bound.hpp"
#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

const Objects rounded_up = karpenter() + Objects{deployment("web", 9, "cpu: 1800m")};

TEST(Gap, IsStatedAgainstTheCheapestFleetForThePodsThatWerePlaced) {
  const sim::Plan plan = run(rounded_up + Objects{pod("huge", "cpu: 999")});
  EXPECT_EQ(plan.lower_bound.nano_usd, 9 * 96'000'000);
  EXPECT_THAT(sim::to_text(plan), HasSubstr("$1.5360/h, at most 78% above the cheapest possible"));
  EXPECT_THAT(sim::to_text(run(karpenter() + Objects{pod("one")})), HasSubstr("$0.0960/h, the cheapest possible."));
}

TEST(Gap, CountsTheRoomThatKubeSchedulerWastedOnNodesThatExist) {
  // The small pod comes first, and takes the only node that the large one would fit.
  const sim::Plan plan =
      run(karpenter() + Objects{node("large", "4"), node("small", "2"), pod("a", "cpu: 1"), pod("b", "cpu: 4")});
  EXPECT_THAT(plan.new_nodes, SizeIs(1));
  EXPECT_EQ(plan.lower_bound.nano_usd, 0);
}

TEST(Gap, KnowsThatPodsKeepFromRunningOnesAndFromEachOther) {
  const std::string apart = affinity("podAntiAffinity", "web", host_key);
  const sim::Plan plan = run(karpenter() + Objects{node("old", "64"), running("web-0", "old"),
                                                   pod("web-1", "cpu: 10m", apart), pod("web-2", "cpu: 10m", apart)});
  EXPECT_EQ(plan.lower_bound.nano_usd, 2 * 96'000'000);
}

TEST(Gap, ABoundAboveTheCostOfAFeasiblePlanIsABug) {
  using sim::detail::checked_bound;
  EXPECT_EQ(checked_bound({5}, {5}, [] { return true; }).nano_usd, 5);
  EXPECT_EQ(checked_bound({6}, {5}, [] { return false; }).nano_usd, 5);
  EXPECT_THROW(checked_bound({6}, {5}, [] { return true; }), std::logic_error);
}

TEST(Advice, NamesRequirementsWithWhichKarpenterReallyCostsThatMuch) {
  const sim::Plan plan = run(rounded_up, {.advise = sim::Advise::Auto});
  const sim::Advice advice = plan.advice.value_or(sim::Advice{});
  ASSERT_EQ(advice.pool, "main");
  std::string requirements = m5_on_demand;
  for (const auto& [key, operation, values] : advice.requirements)
    requirements +=
        fmt::format(", {{key: {}, operator: {}, values: ['{}']}}", key, operation, fmt::join(values, "', '"));
  EXPECT_EQ(run(rounded_up + Objects{pool("main", requirements)}).added_cost, advice.added_cost);
  EXPECT_LT(advice.added_cost, plan.added_cost);
  EXPECT_THAT(sim::to_text(plan),
              HasSubstr("if NodePool main also required\n  - {key: karpenter.k8s.aws/instance-cpu, operator: Lt"));
  EXPECT_FALSE(run(rounded_up, {.advise = sim::Advise::Never}).advice);
}

TEST(Advice, NeverSavesByLeavingAPodPending) {
  // A cap of 16 cores would cost less still, but shuts the large pod out.
  const sim::Plan plan = run(karpenter() + Objects{pod("large", "cpu: 31"), deployment("web", 2, "cpu: 1800m")});
  EXPECT_GT(plan.added_cost.usd(), 1.2 * plan.lower_bound.usd());
  EXPECT_THAT(fleet_of(plan), ElementsAre(HasSubstr("m5.12xlarge")));
  EXPECT_THAT(plan.advice.value_or(sim::Advice{}).requirements,
              ElementsAre(testing::Field(&sim::Advice::Requirement::values, ElementsAre("33"))));
}

TEST(Advice, CountsTheRunningNodesThatItWouldReplace) {
  const std::string labels = "karpenter.sh/nodepool: main, karpenter.k8s.aws/instance-cpu: '64'";
  EXPECT_EQ(run(rounded_up + Objects{node("old", "1", labels)}).advice.value_or(sim::Advice{}).drifted_nodes, 1U);
}

}  // namespace
}  // namespace test
