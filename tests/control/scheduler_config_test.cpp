#include "sim/analysis/explain.hpp"
#include "sim/analysis/predict.hpp"
#include "sim/io/dump.hpp"

#include "support/timeline.hpp"

namespace test {
namespace {

std::string profiles(const std::string& list) {
  return "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [" + list + "]}";
}

std::string with_args(const std::string& plugin, const std::string& args) {
  return profiles(fmt::format("{{pluginConfig: [{{name: {}, args: {{{}}}}}]}}", plugin, args));
}

const std::string most_allocated = with_args("NodeResourcesFit", "scoringStrategy: {type: MostAllocated}");

/// With none, a quarter and a half of their room taken.
Objects three_nodes() {
  return {node("empty", "4"), node("quarter", "4", zone_key + ": us-east-1b"),
          node("half", "4", zone_key + ": us-east-1b"), running("a-1", "quarter", "cpu: 1, memory: 4Gi"),
          running("b-1", "half", "cpu: 2, memory: 8Gi")};
}

/// Also as a recording has it.
std::string node_for_web(const Objects& more, const std::string& of_pod = "") {
  const sim::Snapshot snapshot = parse(three_nodes() + more + Objects{pod("web-1", "cpu: 1, memory: 4Gi", of_pod)});
  std::string chosen = nodes_of(run(snapshot))["web-1"];
  EXPECT_EQ(nodes_of(run({sim::to_json(snapshot)}))["web-1"], chosen);
  return chosen;
}

TEST(SchedulerConfig, TheStrategyDecidesBetweenFullAndEmptyNodes) {
  EXPECT_EQ(node_for_web({}), "empty");
  EXPECT_EQ(node_for_web({most_allocated}), "half");
  EXPECT_EQ(node_for_web({with_args(
                "NodeResourcesFit",
                "scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 0, "
                "score: 0}, {utilization: 50, score: 10}, {utilization: 100, score: 0}]}}")}),
            "quarter");
}

TEST(SchedulerConfig, AProfileServesOnlyThePodsThatNameIt) {
  const std::string second = profiles(
      "{schedulerName: packer, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: "
      "MostAllocated}}}]}");
  EXPECT_EQ(node_for_web({second}), "empty");
  EXPECT_EQ(node_for_web({second}, "schedulerName: packer"), "half");
  EXPECT_EQ(node_for_web({}, "schedulerName: packer"), "");
}

TEST(SchedulerConfig, ALaterProfileReplacesAnEarlierOneAndMayLieInAConfigMap) {
  EXPECT_EQ(node_for_web({most_allocated, profiles("")}), "empty");
  EXPECT_EQ(node_for_web({object("ConfigMap", "scheduler", "data: {config.yaml: '" + most_allocated + "'}")}), "half");
}

TEST(SchedulerConfig, WeightsSettleAPreferenceAgainstFreeRoom) {
  const std::string prefers =
      "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
      "{matchExpressions: [" +
      in(host_key, "half") + "]}}]}}";
  EXPECT_EQ(node_for_web({}, prefers), "half");
  EXPECT_EQ(node_for_web({profiles("{plugins: {score: {disabled: [{name: NodeAffinity}]}}}")}, prefers), "empty");
  EXPECT_EQ(
      node_for_web({profiles("{plugins: {multiPoint: {enabled: [{name: NodeResourcesFit, weight: 5}]}}}")}, prefers),
      "empty");
}

TEST(SchedulerConfig, AddedAffinityHasItsOwnMessage) {
  const auto held_to = [](const std::string& zone) {
    return with_args(
        "NodeAffinity",
        "addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
            in(zone_key, zone) + "]}]}}");
  };
  EXPECT_EQ(node_for_web({held_to("us-east-1b")}), "quarter");
  EXPECT_EQ(run(three_nodes() + Objects{held_to("us-east-1c"), pod("web-1")}).pending.at(0).scheduler_message,
            "0/3 nodes are available: 3 node(s) didn't match scheduler-enforced node affinity.");
}

TEST(SchedulerConfig, AHardDefaultConstraintHoldsBackPodsThatHaveNoneOfTheirOwn) {
  const Objects cluster{node("large", "16"), node("small", "1", zone_key + ": us-east-1b"), deployment("web", 6)};
  const std::string hard = with_args(
      "PodTopologySpread", "defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: " + zone_key +
                               ", whenUnsatisfiable: DoNotSchedule}]");
  EXPECT_THAT(run(cluster).pending, IsEmpty());
  EXPECT_THAT(reasons_of(run(cluster + Objects{hard})), AllOf(SizeIs(3), Each(Pair(testing::_, "SpreadCannotBeMet"))));
}

TEST(SchedulerConfig, WithoutItsPostFilterNothingIsPreempted) {
  const Objects cluster{node("a", "1"), running("low-1", "a"), priority_class("high", 10),
                        pod("web-1", "cpu: 1", "priorityClassName: high")};
  EXPECT_THAT(run(cluster).evictions, SizeIs(1));
  EXPECT_THAT(run(cluster + Objects{profiles("{plugins: {postFilter: {disabled: [{name: '*'}]}}}")}).evictions,
              IsEmpty());
}

TEST(SchedulerConfig, WhatIsNotModelledIsNamed) {
  EXPECT_THAT(
      parse(
          {profiles("{plugins: {filter: {disabled: [{name: NodePorts}]}, score: {enabled: [{name: ImageLocalty}]}}}")})
          .warnings,
      UnorderedElementsAre(HasSubstr("plugins.filter disables NodePorts"), HasSubstr("the nearest is ImageLocality")));
  EXPECT_THAT(error_of({with_args("NodeResourcesFit", "scoringStrategy: {type: MostRequested}")}),
              HasSubstr("MostAllocated"));
  EXPECT_THAT(error_of({with_args("PodTopologySpread", "defaultConstraints: [{}]")}), HasSubstr("should be List"));
}

TEST(SchedulerConfig, MostAllocatedLowersTheCostOfAReplay) {
  // A passing pod leaves its node empty only if the small one that comes meanwhile keeps off it.
  const Objects cluster = karpenter(in("node.kubernetes.io/instance-type", "m5.large") + "," + on_demand,
                                    "disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 0s}") +
                          Objects{deployment("large", 1, "cpu: 1200m"), deployment("passing", 1, "cpu: 1"),
                                  deployment("small", 0, "cpu: 300m")};
  const std::string day =
      fmt::format("duration: 2h, events: [{}, {}]", scale_at("5m", "small", 1), scale_at("10m", "passing", 0));
  const sim::Replay spread_out = play(cluster, day);
  const sim::Replay packed = play(cluster + Objects{most_allocated}, day);
  EXPECT_EQ(spread_out.figure("nodes"), 2);
  EXPECT_EQ(packed.figure("nodes"), 1);
  EXPECT_LT(packed.figure("cost"), 0.6 * spread_out.figure("cost"));
}

TEST(SchedulerPlugins, AScoreCountsByItsWeight) {
  const auto chosen = [](std::int32_t weight) {
    sim::Options options;
    options.plugins.add_score("Company", weight, [](const sim::Proposal& each) { return each.requested.cpu / 100; });
    return nodes_of(run(three_nodes() + Objects{pod("web-1", "cpu: 1, memory: 4Gi")}, options))["web-1"];
  };
  EXPECT_EQ(chosen(1), "empty");
  EXPECT_EQ(chosen(5), "half");
}

TEST(SchedulerPlugins, AFilterIsAskedAboutEachPodAndIsNamedWhenItRefuses) {
  sim::Options options;
  options.plugins.add_filter("NotTheFirst", [](const sim::Proposal& each) { return !each.pod.name.ends_with('1'); });
  const sim::Snapshot snapshot = parse({node("a"), deployment("web", 2)});
  EXPECT_THAT(reasons_of(run(snapshot, options)), ElementsAre(Pair("web-new-1", "RefusedByPlugin")));
  EXPECT_THAT(sim::explain(snapshot, catalog(), options).causes.at(0).message, HasSubstr("NotTheFirst"));
}

TEST(SchedulerPlugins, AFilterDoesNotSeeTheVictimsOfAPreemption) {
  sim::Options options;
  options.plugins.add_filter("Alone", [](const sim::Proposal& each) { return each.neighbours.empty(); });
  const sim::Plan plan = run({node("a", "1"), running("low-1", "a"), priority_class("high", 10),
                              pod("web-1", "cpu: 1", "priorityClassName: high")},
                             options);
  EXPECT_EQ(nodes_of(plan)["web-1"], "a");
}

}  // namespace
}  // namespace test
