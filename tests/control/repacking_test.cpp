#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/fleet.hpp"

namespace test {
namespace {

sim::Options repacked(std::optional<std::size_t> most = std::nullopt, const char* packer = "priced-greedy") {
  return {.packer = sim::packing::Registry::built_in()[packer],
          .budget = {.effort = 1},
          .advise = sim::Advise::Never,
          .max_evictions = most};
}

Objects with_pods(Objects objects, const std::string& node, int count, const std::string& requests) {
  for (int i = 0; i < count; ++i) objects.push_back(running(fmt::format("{0}-{1}", node, i), node, requests));
  return objects;
}

TEST(Repacking, SplitsANodeThatKarpenterCanOnlyKeep) {
  const Objects objects = with_pods(karpenter() + owned("a", 8), "a", 3, "cpu: 1800m");
  EXPECT_THAT(shrink(objects).actions, IsEmpty());
  const sim::Consolidation result = shrink(objects, repacked());
  EXPECT_THAT(result.actions.at(0).new_nodes.size(), testing::Gt(1U));
  EXPECT_EQ(result.cost_after.usd(), 0.288);
  EXPECT_EQ(result.lower_bound, result.cost_after);
}

TEST(Repacking, LeavesANodeAloneThatItWouldOnlyBuyAgain) {
  const sim::Consolidation result = shrink(
      with_pods(with_pods(karpenter() + owned("a", 2) + owned("b", 8), "a", 1, "cpu: 1800m"), "b", 1, "cpu: 1800m"),
      repacked());
  EXPECT_THAT(actions_of(result), ElementsAre("Repack b > m5.large"));
  EXPECT_THAT(holds_of(result), Contains(Pair("a", "NoCheaperPacking")));
}

TEST(Repacking, SpendsALimitOnEvictionsWhereItSavesMost) {
  const Objects objects =
      with_pods(with_pods(karpenter() + owned("a", 4) + owned("b", 8), "a", 2, "cpu: 100m"), "b", 3, "cpu: 100m");
  EXPECT_THAT(shrink(objects, repacked(1)).actions, IsEmpty());
  EXPECT_THAT(actions_of(shrink(objects, repacked(2))), ElementsAre("Repack a"));
  EXPECT_THAT(actions_of(shrink(objects, repacked(3))), ElementsAre("Repack b"));
  EXPECT_EQ(shrink(objects, repacked(5)).cost_after.usd(), 0.096);
}

Objects random_running_cluster() {
  const auto pick = [](const auto& options) { return *rc::gen::elementOf(options); };
  Objects objects =
      karpenter(m5_on_demand, pick(Objects{"", unlimited, "disruption: {budgets: [{nodes: '2'}]}, limits: {cpu: 24}"}));
  objects.push_back(workload("DaemonSet", "agent", "", "cpu: 50m"));
  for (const char* name : {"a", "b", "c"})
    objects = objects + owned(name, pick(std::vector{2, 4, 8}), pick(Objects{"a", "b"}));
  for (const std::string app : {"red", "blue"}) {
    const std::string rule = pick(
        Objects{"", spread(app), affinity("podAntiAffinity", app, host_key), affinity("podAffinity", "red", zone_key)});
    const std::string requests = pick(Objects{"cpu: 100m", "cpu: 800m, memory: 2Gi"});
    for (const char* name : {"a", "b", "c"}) {
      if (*rc::gen::arbitrary<bool>())
        objects.push_back(running(fmt::format("{}-{}", app, name), name, requests, rule));
    }
  }
  if (*rc::gen::inRange(0, 4) == 0) objects.push_back(disruption_budget("blue", 0));
  return objects;
}

RC_GTEST_PROP(RandomFleet, EveryActionPassesTheCheckerAndBestNeverRaisesTheCost, ()) {
  const sim::Snapshot snapshot = parse(random_running_cluster());
  const sim::Consolidation plain = shrink(snapshot, {.advise = sim::Advise::Never});
  const sim::Consolidation packed = shrink(snapshot, repacked(std::nullopt, "best"));
  RC_ASSERT_FALSE(testing::Test::HasFailure());
  RC_ASSERT(packed.pending.empty());
  RC_ASSERT(packed.cost_after <= packed.cost_before);
  RC_ASSERT(!plain.pending.empty() ||
            (packed.cost_after <= plain.cost_after && plain.lower_bound <= packed.cost_after));
}

}  // namespace
}  // namespace test
