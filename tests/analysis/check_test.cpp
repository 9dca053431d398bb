#include "support/run.hpp"

namespace test {
namespace {

sim::PodRef ref(const std::string& name) { return {"default/" + name, ""}; }

std::vector<std::string> broken_rules(const Objects& objects, const sim::Plan& plan, const sim::Options& options = {}) {
  auto rules = sim::detail::map_to_vector(sim::check(parse(objects), catalog(), options, plan).violations,
                                          &sim::Violation::rule);
  sim::detail::sort_unique(rules);
  return rules;
}

sim::Plan placing(const std::vector<std::string>& pods, const std::string& on = "n") {
  sim::Plan plan;
  for (const std::string& name : pods) plan.placements.push_back({ref(name), on});
  return plan;
}

/// One m5.large on demand in us-east-1a, holding the pod `web`.
sim::Plan buying(const std::function<void(sim::NewNode&)>& change = [](sim::NewNode&) {}) {
  sim::Plan plan{.new_nodes = {{"new", "main", "m5.large", "us-east-1a", "on-demand", {96'000'000}, {ref("web")}}}};
  change(plan.new_nodes[0]);
  plan.added_cost = plan.new_nodes[0].price;
  return plan;
}

const Objects buyer = karpenter() + Objects{pod("web")};

TEST(Check, AcceptsSoundPlansThatTheEngineDidNotMake) {
  EXPECT_THAT(broken_rules(buyer, buying()), IsEmpty());
  EXPECT_THAT(broken_rules({node("n"), pod("a"), pod("b")}, placing({"a", "b"})), IsEmpty());
}

TEST(Check, WantsEveryWaitingPodExactlyOnce) {
  const Objects cluster{node("n"), pod("a"), running("old", "n")};
  EXPECT_THAT(broken_rules(cluster, {}), ElementsAre("Missing"));
  EXPECT_THAT(broken_rules(cluster, placing({"a", "a"})), ElementsAre("Duplicate"));
  EXPECT_THAT(broken_rules(cluster, placing({"a", "ghost"})), ElementsAre("UnknownPod"));
  EXPECT_THAT(broken_rules(cluster, placing({"a", "old"})), ElementsAre("UnknownPod"));
  EXPECT_THAT(broken_rules(cluster, placing({"a"}, "elsewhere")), ElementsAre("Node"));
}

TEST(Check, ObjectsToAnOverfullNodeDaemonSetsIncluded) {
  EXPECT_THAT(broken_rules({node("n"), running("old", "n", "cpu: 3001m"), pod("a")}, placing({"a"})),
              ElementsAre("Resources"));
  EXPECT_THAT(broken_rules(buyer + Objects{workload("DaemonSet", "agent", "")}, buying()), ElementsAre("Resources"));
  EXPECT_THAT(broken_rules({node("n"), pod("a", "nvidia.com/gpu: 1")}, placing({"a"})), ElementsAre("Resources"));
}

TEST(Check, ObjectsToSelectorsTaintsCordonsAndPorts) {
  EXPECT_THAT(broken_rules({node("n"), pod("a", "", "nodeSelector: {team: red}")}, placing({"a"})),
              ElementsAre("NodeAffinity"));
  EXPECT_THAT(broken_rules({node("n", "4", "", "taints: [{key: k, effect: NoExecute}]"), pod("a")}, placing({"a"})),
              ElementsAre("Taint"));
  EXPECT_THAT(broken_rules({node("n", "4", "", "unschedulable: true"), pod("a")}, placing({"a"})),
              ElementsAre("Cordon"));
  const auto listener = [](const std::string& name) {
    return object("Pod", name, "spec: {containers: [{name: c, ports: [{hostPort: 80}]}]}");
  };
  EXPECT_THAT(broken_rules({node("n"), listener("a"), listener("b")}, placing({"a", "b"})), ElementsAre("HostPort"));
}

TEST(Check, ObjectsToAVolumeOutOfReachOrOneTooMany) {
  EXPECT_THAT(broken_rules(disk("d", "us-east-1b") + Objects{node("n"), pod("a", "", mounts({"d"}))}, placing({"a"})),
              ElementsAre("Volume"));
  const std::string one_slot =
      object("CSINode", "n", "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 1}}]}");
  EXPECT_THAT(broken_rules(disk("d", "us-east-1a") + disk("e", "us-east-1a") +
                               Objects{node("n"), one_slot, pod("a", "", mounts({"d", "e"}))},
                           placing({"a"})),
              ElementsAre("AttachLimit"));
}

TEST(Check, ObjectsToSkewAndToAffinityInBothDirections) {
  const Objects zones{node("n"), node("m", "4", zone_key + ": us-east-1b")};
  EXPECT_THAT(
      broken_rules(zones + Objects{pod("a-1", "", spread("a")), pod("a-2", "", spread("a"))}, placing({"a-1", "a-2"})),
      ElementsAre("Spread"));
  EXPECT_THAT(broken_rules(zones + Objects{running("b", "m"), pod("a", "", affinity("podAffinity", "b", zone_key))},
                           placing({"a"})),
              ElementsAre("Affinity"));
  EXPECT_THAT(broken_rules(zones + Objects{running("b", "n"), pod("a", "", affinity("podAntiAffinity", "b", host_key))},
                           placing({"a"})),
              ElementsAre("AntiAffinity"));
  EXPECT_THAT(broken_rules(zones + Objects{running("b", "n", "", affinity("podAntiAffinity", "a", zone_key)), pod("a")},
                           placing({"a"})),
              ElementsAre("AntiAffinity"));
}

TEST(Check, CountsForAffinityOnlyThePodsThatAllTermsSelect) {
  const auto term = [](const std::string& apps) {
    return "{topologyKey: " + zone_key + ", labelSelector: {matchExpressions: [" + in("app", apps) + "]}}";
  };
  const auto rules = [&](const std::string& first, const std::string& second, const std::string& on) {
    const std::string both = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" +
                             term(first) + "," + term(second) + "]}}";
    return broken_rules({node("n"), node("m", "4", zone_key + ": us-east-1b"), running("b", "m"), running("c", "m"),
                         pod("a", "", both)},
                        placing({"a"}, on));
  };
  EXPECT_THAT(rules("a, b", "a, c", "n"), IsEmpty());
  EXPECT_THAT(rules("b", "c", "m"), ElementsAre("Affinity"));
}

TEST(Check, FindsThePodsOfASelectorOfAnyOperator) {
  const auto rules = [](const std::string& expression) {
    const std::string shy =
        "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + host_key +
        ", labelSelector: {matchExpressions: [" + expression + "]}}]}}";
    auto as_newcomer = broken_rules({node("n"), running("web", "n"), pod("shy", "", shy)}, placing({"shy"}));
    EXPECT_EQ(broken_rules({node("n"), running("shy", "n", "", shy), pod("web")}, placing({"web"})), as_newcomer);
    return as_newcomer;
  };
  for (const char* selects :
       {"{key: app, operator: In, values: [db, web]}", "{key: app, operator: NotIn, values: [db]}",
        "{key: app, operator: Exists}", "{key: tier, operator: DoesNotExist}", ""})
    EXPECT_THAT(rules(selects), ElementsAre("AntiAffinity")) << selects;
  for (const char* spares : {"{key: app, operator: In, values: [db]}", "{key: app, operator: NotIn, values: [web]}",
                             "{key: tier, operator: Exists}"})
    EXPECT_THAT(rules(spares), IsEmpty()) << spares;
}

TEST(Check, ObjectsToSkewAmongNewNodes) {
  const std::string second = pod("web-2", "", spread("web"));
  const sim::Plan lopsided = buying([](sim::NewNode& node) { node.pods.push_back(ref("web-2")); });
  EXPECT_THAT(broken_rules(karpenter() + Objects{pod("web", "", spread("web")), second,
                                                 node("m", "4", zone_key + ": us-east-1b")},
                           lopsided),
              ElementsAre("Spread"));
}

TEST(Check, ObjectsToANodeThatCannotBeBought) {
  EXPECT_THAT(broken_rules(buyer, buying([](sim::NewNode& node) { node.pool = "other"; })), ElementsAre("Pool"));
  EXPECT_THAT(broken_rules(buyer, buying([](sim::NewNode& node) { node.zone = "us-east-1c"; })),
              ElementsAre("Offering"));
  EXPECT_THAT(broken_rules(buyer, buying([](sim::NewNode& node) { node.instance_type = "m6i.large"; })),
              ElementsAre("PoolRequirement"));
  EXPECT_THAT(broken_rules(buyer, buying(), without("*/us-east-1a/m5.*")), ElementsAre("Unavailable"));
}

TEST(Check, ObjectsToAWrongPriceOrTotal) {
  EXPECT_THAT(broken_rules(buyer, buying([](sim::NewNode& node) { node.price = {90'000'000}; })), ElementsAre("Price"));
  sim::Plan plan = buying();
  plan.added_cost = {};
  EXPECT_THAT(broken_rules(buyer, plan), ElementsAre("Price"));
}

TEST(Check, ObjectsToEveryCeiling) {
  EXPECT_THAT(broken_rules(karpenter(m5_on_demand, "limits: {cpu: 1}") + Objects{pod("web")}, buying()),
              ElementsAre("PoolLimit"));
  EXPECT_THAT(broken_rules(buyer + Objects{"{Quota: {QuotaCode: L-1216C47A, Value: 1}}"}, buying()),
              ElementsAre("VcpuQuota"));
  EXPECT_THAT(
      broken_rules(
          buyer +
              Objects{"{Subnets: [{SubnetId: subnet-a, AvailabilityZone: us-east-1a, AvailableIpAddressCount: 1}]}"},
          buying()),
      ElementsAre("Subnet"));
  EXPECT_THAT(broken_rules(buyer + Objects{object("ResourceQuota", "q", "spec: {hard: {pods: 0}}")}, buying()),
              ElementsAre("Admission"));
}

TEST(Check, ObjectsToAnEvictionThatPriorityDoesNotAllow) {
  sim::Plan plan = placing({"a"});
  plan.evictions = {{ref("old"), "n", "default/a"}};
  plan.pending = {{ref("old"), {}, ""}};
  EXPECT_THAT(broken_rules({node("n"), running("old", "n", "cpu: 4"), pod("a")}, plan), ElementsAre("Eviction"));
  plan.evictions[0].preempted_by = "no/such";
  EXPECT_THAT(broken_rules({node("n"), running("old", "n", "cpu: 4"), pod("a")}, plan), ElementsAre("Eviction"));
}

TEST(Check, BelievesNoLabelThatThePoolCannotGive) {
  const sim::Plan invented = buying([](sim::NewNode& node) { node.chosen_labels["team"] = "red"; });
  EXPECT_THAT(broken_rules(karpenter() + Objects{pod("web", "", "nodeSelector: {team: red}")}, invented),
              ElementsAre("NodeAffinity"));
}

TEST(Check, GivesAnOpenLabelTheValueThatThePodsNeedIfThePlanDoesNotSay) {
  const auto wanting = [](const std::string& rack) {
    return karpenter(m5_on_demand + "," + in("rack", "r1, r2")) +
           Objects{pod("web", "", "nodeSelector: {rack: " + rack + "}")};
  };
  EXPECT_THAT(broken_rules(wanting("r2"), buying()), IsEmpty());
  EXPECT_THAT(broken_rules(wanting("r3"), buying()), ElementsAre("NodeAffinity"));
}

}  // namespace
}  // namespace test
