#include "support/fleet.hpp"

namespace test {
namespace {

std::vector<std::string> objections_to(const Objects& objects, const std::vector<sim::Action>& actions) {
  return sim::detail::map_to_vector(sim::check_actions(parse(objects), catalog(), {}, actions).violations,
                                    &sim::Violation::rule);
}

sim::Action emptying(const std::string& from, const std::string& pod_name, const std::string& to) {
  return {.remove = {{from}}, .moves = {{{"default/" + pod_name}, from, to}}};
}

/// Moves the pod to a new m5.large in us-east-1a.
sim::Action swapping(const std::string& from, const std::string& pod_name, const std::string& to) {
  sim::Action action = emptying(from, pod_name, to);
  action.new_nodes = {{to, "main", "m5.large", "us-east-1a", "on-demand", {96'000'000}}};
  return action;
}

Objects four_small_nodes() { return karpenter() + owned("a", 2) + owned("b", 2) + owned("c", 2) + owned("d", 2, "b"); }

TEST(CheckActions, ObjectsToALostPodABrokenBudgetABlockerAndAFullNode) {
  const Objects cluster = four_small_nodes() + Objects{running("web-1", "a"), protect(running("job-1", "b"))};
  EXPECT_THAT(objections_to(cluster, {emptying("a", "web-1", "c"), emptying("c", "web-1", "d")}), IsEmpty());
  EXPECT_THAT(objections_to(cluster, {{.remove = {{"a"}}}}), ElementsAre("Missing"));
  EXPECT_THAT(objections_to(cluster, {{.remove = {{"c"}, {"d"}}}}), ElementsAre("Budget"));
  EXPECT_THAT(objections_to(cluster, {emptying("b", "job-1", "c")}), ElementsAre("Blocked"));
  EXPECT_THAT(objections_to(cluster, {emptying("a", "web-1", "b")}), ElementsAre("Resources"));
  EXPECT_THAT(objections_to(cluster, {{.remove = {{"c"}}}, emptying("a", "web-1", "c")}), ElementsAre("Node"));
}

TEST(CheckActions, FindsAPodWhereAnEarlierActionPutIt) {
  const auto with = [](const std::string& requests, const std::string& rule) {
    return four_small_nodes() + Objects{running("web-1", "a", requests, rule), running("db-1", "b", requests)};
  };
  const std::vector together{emptying("a", "web-1", "c"), emptying("b", "db-1", "c")};
  EXPECT_THAT(objections_to(with("cpu: 100m", ""), together), IsEmpty());
  EXPECT_THAT(objections_to(with("cpu: 1", ""), together), ElementsAre("Resources"));
  EXPECT_THAT(objections_to(with("cpu: 100m", affinity("podAntiAffinity", "db", host_key)), together),
              ElementsAre("AntiAffinity"));
  EXPECT_THAT(objections_to(with("cpu: 100m", ""), {together[0], {.remove = {{"c"}}}}), ElementsAre("Missing"));
}

TEST(CheckActions, ForgetsAPodWhereItWasAndOneThatIsLeftPending) {
  const Objects cluster = four_small_nodes() + owned("e", 2, "b") +
                          Objects{running("web-1", "a", "cpu: 100m"),
                                  running("db-1", "e", "cpu: 100m", affinity("podAntiAffinity", "web", zone_key))};
  const sim::Action follow = emptying("e", "db-1", "b");
  EXPECT_THAT(objections_to(cluster, {follow}), ElementsAre("AntiAffinity"));
  EXPECT_THAT(objections_to(cluster, {emptying("a", "web-1", ""), follow}), IsEmpty());
}

TEST(CheckActions, CountsSpreadOverTheZonesThatAreLeft) {
  const Objects cluster = four_small_nodes() + Objects{running("web-1", "a", "cpu: 100m", spread("web")),
                                                       running("web-2", "b", "cpu: 100m", spread("web"))};
  EXPECT_THAT(objections_to(cluster, {emptying("a", "web-1", "c")}), ElementsAre("Spread"));
  EXPECT_THAT(objections_to(cluster, {{.remove = {{"d"}}}, emptying("a", "web-1", "c")}), IsEmpty());
}

TEST(CheckActions, ABoughtNodeKeepsItsDaemonsAndCountsAgainstItsPool) {
  const Objects pods{running("web-1", "a", "cpu: 500m"), running("db-1", "b", "cpu: 500m")};
  const Objects nodes = owned("a", 2) + owned("b", 2) + pods;
  const std::vector actions{swapping("a", "web-1", "new"), emptying("b", "db-1", "new")};
  EXPECT_THAT(objections_to(karpenter() + nodes, actions), IsEmpty());
  EXPECT_THAT(objections_to(karpenter() + nodes + Objects{workload("DaemonSet", "agent", "")}, actions),
              ElementsAre("Resources"));

  const Objects limited = karpenter(m5_on_demand, "limits: {cpu: 4}") + nodes;
  sim::Action second = swapping("b", "db-1", "newer");
  EXPECT_THAT(objections_to(limited, {actions[0], second}), IsEmpty());
  second.remove.clear();
  EXPECT_THAT(objections_to(limited, {actions[0], second}), ElementsAre("PoolLimit"));
}

}  // namespace
}  // namespace test
