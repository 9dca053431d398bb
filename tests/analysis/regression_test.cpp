#include "sim/io/regression.hpp"

#include "sim/analysis/what_if.hpp"
#include "sim/io/write.hpp"

#include "support/fleet.hpp"
#include "support/groups.hpp"

namespace test {
namespace {

sim::Outcome outcome_of(const Objects& objects) { return sim::parse_outcome(sim::to_json(run(objects))); }

sim::Outcome web_at(int replicas) { return outcome_of(karpenter() + Objects{deployment("web", replicas)}); }

TEST(Diff, NamesThatARunMakesUpDoNotCount) {
  const auto with_pods = [](const std::string& suffix) {
    return outcome_of(karpenter() +
                      Objects{running("web-" + suffix, "''"), running("huge-" + suffix, "''", "cpu: 900")});
  };
  const sim::Difference same = sim::diff(with_pods("x7k2p"), with_pods("q9d4z"), {sim::Gate::On::Change});
  EXPECT_FALSE(same.fails);
  EXPECT_EQ(sim::to_text(same), "The results are the same.\n");
}

TEST(Diff, ARiseFailsOnlyPastItsTolerance) {
  const auto fails = [](sim::Gate::On on, const std::vector<std::string>& limits, int from = 1, int to = 3) {
    return sim::diff(web_at(from), web_at(to), {on, sim::detail::map_to_vector(limits, sim::parse_tolerance)}).fails;
  };
  using On = sim::Gate::On;
  EXPECT_FALSE(fails(On::Excess, {}));
  EXPECT_TRUE(fails(On::Worse, {}));
  EXPECT_FALSE(fails(On::Worse, {}, 3, 1));
  EXPECT_TRUE(fails(On::Change, {}, 3, 1));
  EXPECT_FALSE(fails(On::Worse, {"cost=100%"}));
  EXPECT_TRUE(fails(On::Excess, {"cost=99%"}));
  EXPECT_TRUE(fails(On::Excess, {"addedHourlyCost=$0.09"}));
  EXPECT_THAT(error_of([&] { fails(On::Excess, {"cots=1"}); }), HasSubstr("the nearest is cost"));
}

TEST(Diff, AStrandedPodIsNotMadeUpForByAnotherThatIsPlaced) {
  const auto too_large = [](const std::string& name) {
    return outcome_of(karpenter() + Objects{pod(name, "cpu: 900")});
  };
  const sim::Difference difference = sim::diff(too_large("a-1"), too_large("b-1"), {sim::Gate::On::Worse});
  EXPECT_THAT(difference.excesses, ElementsAre("1 pod is newly Pending"));
  EXPECT_THAT(sim::to_text(difference),
              HasSubstr("1 more Pending pod of default/b-1 (TooLarge), from 0 to 1: default/b-1"));
}

TEST(Diff, ASavedResultHoldsAllThatIsCompared) {
  const sim::Outcome outcome =
      sim::parse_outcome(sim::to_json(shrink(karpenter() + owned("a", 8) + Objects{running("web-1", "a")})));
  const sim::Outcome saved = sim::parse_outcome(sim::to_json(outcome));
  EXPECT_TRUE(sim::diff(saved, outcome).empty());
  EXPECT_EQ(saved.tallies.at("evictions").at("default/web-abc").count, 1);
  EXPECT_THAT(error_of([&] { sim::diff(saved, web_at(1)); }), HasSubstr("two results of one command"));
}

TEST(Diff, NamesStayTextInMarkdownAndXml) {
  const std::string name = R"("a|`b`<i>@all\e]]>")";
  const sim::Difference difference =
      sim::diff(web_at(0), outcome_of({object("Pod", name, "spec: " + pod_spec("cpu: 1"))}));
  EXPECT_THAT(sim::to_markdown(difference), HasSubstr(R"(`default/a\x7c\x60b\x60<i>@all\x1b]]>`)"));
  const std::string xml =
      sim::to_junit({{{.name = "<\"\xFF", .status = sim::ScenarioVerdict::Status::Failed, .difference = difference}}});
  EXPECT_THAT(xml, AllOf(HasSubstr("name=\"&#60;&#34;\uFFFD\""), Not(HasSubstr("<i>")), Not(HasSubstr("]]>")),
                         Not(HasSubstr("\x1b"))));
}

TEST(Rebuild, PlacesEveryPodOfKarpentersNodesAndLeavesOtherNodes) {
  const Objects cluster = karpenter() + owned("a", 8) +
                          Objects{node("fixed", "1"), running("web-1", "fixed"), running("web-2", "a"),
                                  pod("bare-1", "cpu: 1", "nodeName: a")};
  EXPECT_THAT(run(cluster).new_nodes, IsEmpty());
  EXPECT_THAT(nodes_of(run(sim::without_autoscaled_nodes(parse(cluster), catalog()))),
              ElementsAre(Pair("bare-1", "main-new-1"), Pair("web-2", "main-new-1")));
}

TEST(Rebuild, AGroupStartsAgainFromItsMinimum) {
  const std::string group =
      object("NodeGroup", "main",
             "spec: {minSize: 0, maxSize: 9, desiredSize: 5, planned: true, instanceTypes: [m5.large], zones: "
             "[us-east-1a], tags: {k8s.io/cluster-autoscaler/enabled: 'true'}}");
  const Objects cluster{group, deployment("web", 2)};
  EXPECT_THAT(run(cluster).new_nodes, IsEmpty());
  EXPECT_THAT(run(sim::without_autoscaled_nodes(parse(cluster), catalog())).new_nodes, SizeIs(2));
}

}  // namespace
}  // namespace test
