#include "support/groups.hpp"

#include "sim/analysis/compare.hpp"
#include "sim/analysis/rehearse.hpp"

#include "support/driver.hpp"

namespace test {
namespace {

std::vector<std::string> group_risks_of(const Objects& objects) {
  return sim::detail::map_to_vector(inquire(objects).risks,
                                    [](const sim::Risk& each) { return std::string(to_string(each.kind)); });
}

TEST(GroupTraps, AGroupAtItsMaximumIsRaised) {
  const Objects cluster =
      asg({.type = "m5.xlarge", .max = 1, .nodes = 1}) + Objects{running("old", "main-1", "cpu: 1500m"), stuck("web")};
  const sim::SharedCause cause = only_cause(cluster);
  EXPECT_EQ(verdict_of(cause), "observed PoolLimitReached");
  ASSERT_THAT(fixes_of(cause), ElementsAre(HasSubstr("main from 1 to 2")));
  EXPECT_EQ(sim::patches_of(cause.fixes[0]).at(0).command,
            "aws autoscaling update-auto-scaling-group --auto-scaling-group-name=main --max-size 2");
  EXPECT_THAT(group_risks_of(cluster), ElementsAre("GroupAtMaximum"));
}

TEST(GroupTraps, AMissingTemplateTagIsAdded) {
  const sim::SharedCause cause = only_cause(asg({}) + Objects{stuck("web", "ephemeral-storage: 1Gi")});
  EXPECT_THAT(cause.message, HasSubstr("node-template/resources/ephemeral-storage"));
  EXPECT_EQ(cause.fixes.at(0).pending_pods_after, 0);
  EXPECT_THAT(group_risks_of(asg({.type = "m5.xlarge", .nodes = 1, .labels = "tier: web"}) +
                             Objects{running("web", "main-1", "cpu: 1", "nodeSelector: {tier: web}")}),
              ElementsAre("MissingTemplateTag"));
}

TEST(GroupTraps, AGroupOfSeveralZonesStrandsAVolume) {
  const Objects cluster = asg({.zones = "us-east-1a, us-east-1b", .nodes = 1}) + disk("data", "us-east-1b") +
                          Objects{stuck("db", "cpu: 1", mounts({"data"}))};
  const sim::SharedCause cause = only_cause(cluster);
  EXPECT_EQ(verdict_of(cause), "observed VolumeZoneHasNoCapacity");
  EXPECT_THAT(cause.message, HasSubstr("cannot ask for a node in us-east-1b"));
  EXPECT_THAT(group_risks_of(cluster), Contains("MultiZoneGroupWithVolumes"));
}

TEST(GroupTraps, LookalikesAndIdlePrioritiesAreReported) {
  const Objects twins = asg({.name = "a"}) + asg({.name = "b", .zones = "us-east-1b"});
  EXPECT_THAT(group_risks_of(twins), ElementsAre("GroupsNotBalanced"));
  EXPECT_THAT(group_risks_of(twins + autoscaler_with("--balance-similar-node-groups")), IsEmpty());
  EXPECT_THAT(group_risks_of(asg({}) + autoscaler_with("--expander=priority") + priorities("{5: [spot]}")),
              ElementsAre("PriorityMatchesNothing"));
}

TEST(GroupTraps, ARehearsalStrandsOnlyWhatNoOtherGroupCanTake) {
  const sim::Rehearsal result = sim::rehearse(
      parse(asg({.name = "a", .nodes = 1}) + asg({.name = "b", .zones = "us-east-1b"}) + disk("data", "us-east-1a") +
            Objects{running("web", "a-1", "cpu: 500m"), running("db", "a-1", "cpu: 500m", mounts({"data"}))}),
      catalog());
  const auto fault = nlohmann::json::parse(sim::to_json(result))["faults"][0];
  EXPECT_EQ(fault["fault"], "*/us-east-1a");
  EXPECT_EQ(fault["newNodes"], 1);
  EXPECT_EQ(fault["causes"][0]["reason"], "VolumeZoneHasNoCapacity");
  EXPECT_THAT(fault["causes"][0]["pods"], ElementsAre("default/db"));
}

TEST(Compare, DerivesAPoolThatGivesItsFiguresWhenReadBack) {
  const Objects app{deployment("web", 6, "cpu: 1", "nodeSelector: {tier: web}")};
  const sim::Snapshot snapshot = parse(asg({.tags = {{"label/tier", "web"}}}) + app);
  const sim::Comparison result = sim::compare(sim::usual_variants(snapshot, catalog()), catalog());
  ASSERT_THAT(result.entries, SizeIs(2));
  const sim::Plan& groups = result.entries[0].plan;
  const sim::Plan& pools = result.entries[1].plan;
  EXPECT_THAT(growth_of(groups), ElementsAre(Pair("main", 6)));
  EXPECT_THAT(pools.pending, IsEmpty());
  EXPECT_LT(pools.added_cost, groups.added_cost);
  EXPECT_LT(pools.time_to_run, groups.time_to_run);
  EXPECT_EQ(fleet_of(run(Objects{sim::derived_manifests(result)} + app)), fleet_of(pools));
}

TEST(Compare, TheCommandHasARowForEachAutoscalerPackerAndOverlay) {
  Folder folder;
  const std::string overlay = folder.write("few.yaml", pool("general", m5_on_demand, "limits: {cpu: 0}")).string();
  const Outcome outcome = provsim(
      fmt::format("compare -o json --autoscaler karpenter,none --packer dot-product --with {} {}", overlay, demo));
  const auto rows = nlohmann::json::parse(outcome.out)["results"];
  ASSERT_THAT(rows, SizeIs(4)) << outcome.err;
  const auto summary = nlohmann::json::parse(provsim("predict -o json " + demo).out)["summary"];
  for (const char* key : {"newNodes", "addedHourlyCost", "lowerBound", "pendingPods"})
    EXPECT_EQ(rows[0][key], summary[key]);
  EXPECT_EQ(rows[1]["newNodes"], 0);
  EXPECT_EQ(rows[2]["name"], "packer dot-product");
  EXPECT_EQ(rows[3]["newNodes"], 0);
}

}  // namespace
}  // namespace test
