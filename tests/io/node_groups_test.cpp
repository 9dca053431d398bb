#include "support/groups.hpp"

namespace test {
namespace {

/// tools/record-node-groups wrote these, with the real Terraform and AWS CLI.
Objects recorded_groups(const std::vector<std::string>& names) {
  return sim::detail::map_to_vector(names, [](const std::string& name) {
    return contents_of(source_dir() / "tests/recorded/node-groups" / (name + ".json"));
  });
}

class EveryFormOfGroups : public testing::TestWithParam<std::vector<std::string>> {};

TEST_P(EveryFormOfGroups, GivesTheSameNodes) {
  const sim::Plan plan =
      run(recorded_groups(GetParam()) +
          Objects{deployment("batch", 45, "cpu: 1m", "nodeSelector: {tier: batch}"),
                  deployment("mixed", 2, "cpu: 1500m", "nodeSelector: {tier: mixed}"),
                  deployment("web", 1, "cpu: 1", "nodeSelector: {tier: web}, tolerations: [{operator: Exists}]"),
                  deployment("intruder", 1, "cpu: 1", "nodeSelector: {tier: web}")});
  EXPECT_THAT(fleet_of(plan), UnorderedElementsAre("c5.xlarge us-east-1b on-demand", "c5.xlarge us-east-1b on-demand",
                                                   "m5.large us-east-1a on-demand", "m5.large us-east-1a spot",
                                                   "r5.large us-east-1a spot"));
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("intruder-new-1", "TaintNotTolerated")));
}

INSTANTIATE_TEST_SUITE_P(Recorded, EveryFormOfGroups,
                         testing::Values(std::vector<std::string>{"terraform-plan"},
                                         std::vector<std::string>{"terraform-state"},
                                         std::vector<std::string>{"aws-groups", "aws-nodegroup", "aws-subnets",
                                                                  "aws-template-batch", "aws-template-plain"}));

TEST(NodeGroups, OneWithoutItsLaunchTemplateSaysHowToSupplyTheType) {
  const sim::Plan plan =
      run(recorded_groups({"aws-groups"}) + Objects{pod("job", "cpu: 1", "nodeSelector: {tier: batch}")});
  EXPECT_THAT(plan.new_nodes, IsEmpty());
  EXPECT_THAT(plan.warnings, Contains(AllOf(HasSubstr("describe-launch-template-versions"), HasSubstr("group batch"))));
}

TEST(NodeGroups, ComeFromAnEksctlConfig) {
  const sim::Plan plan =
      run(Objects{object("ClusterConfig", "demo, region: us-east-1", R"(
      apiVersion: eksctl.io/v1alpha5, availabilityZones: [us-east-1b],
      managedNodeGroups: [{name: web, instanceTypes: [c5.large], spot: true, minSize: 0, maxSize: 2, labels: {tier: web}}],
      nodeGroups: [{name: data, instanceType: r5.large, availabilityZones: [us-east-1c], minSize: 0, maxSize: 1,
                    labels: {tier: data}, taints: {data: 'true:NoSchedule'}, propagateASGTags: true,
                    iam: {withAddonPolicies: {autoScaler: true}}}])"),
                  pod("web", "cpu: 1", "nodeSelector: {tier: web}"),
                  pod("db", "cpu: 1", "nodeSelector: {tier: data}, tolerations: [{key: data, value: 'true'}]")});
  EXPECT_THAT(fleet_of(plan), UnorderedElementsAre("c5.large us-east-1b spot", "r5.large us-east-1c on-demand"));
  EXPECT_THAT(plan.pending, IsEmpty());
}

TEST(NodeGroups, AreInferredFromNodesAndEitherFormOfTheStatus) {
  const Objects cluster{
      node("a", "2",
           zone_key + ": us-east-1b, node.kubernetes.io/instance-type: m5.large, eks.amazonaws.com/nodegroup: web"),
      deployment("web", 5, "cpu: 1500m")};
  for (const std::string status :
       {"{nodeGroups: [{name: eks-web-12ab, health: {cloudProviderTarget: 1, minSize: 1, maxSize: 3}}]}",
        R"(Cluster-autoscaler status at 2026:\nNodeGroups:\n  Name: eks-web-12ab\n  Health: Healthy )"
        R"((ready=1 cloudProviderTarget=1 (minSize=1, maxSize=3)))"}) {
    const sim::Plan plan =
        run(cluster + Objects{object("ConfigMap", "cluster-autoscaler-status, namespace: kube-system",
                                     fmt::format(R"(data: {{status: "{}"}})", status))});
    EXPECT_THAT(fleet_of(plan), ElementsAre("m5.large us-east-1b on-demand", "m5.large us-east-1b on-demand"));
    EXPECT_THAT(plan.warnings, Contains(HasSubstr("inferred from their nodes and the autoscaler's status")));
  }
  const sim::Plan guess = run(cluster, {.autoscaler = sim::Autoscaler::ClusterAutoscaler});
  EXPECT_THAT(guess.new_nodes, SizeIs(4));
  EXPECT_THAT(guess.warnings, Contains(HasSubstr("from 1 to 450")));
}

TEST(NodeGroups, AnInferredOneHasTheTaintsOfANodeThatHasOnlyJustJoined) {
  const std::string young =
      object("Node",
             "a, labels: {" + zone_key +
                 ": us-east-1a, node.kubernetes.io/instance-type: m5.large, eks.amazonaws.com/nodegroup: system}",
             "spec: {taints: [{key: system, effect: NoSchedule}]}, status: {allocatable: {cpu: 2, pods: 29}, "
             "conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}]}");
  const sim::Plan plan = run(Objects{young, pod("web")}, {.autoscaler = sim::Autoscaler::ClusterAutoscaler});
  EXPECT_THAT(plan.new_nodes, IsEmpty());
  EXPECT_THAT(reasons_of(plan), ElementsAre(Pair("web", "TaintNotTolerated")));
}

TEST(NodeGroups, NearMissesNameTheirCure) {
  EXPECT_THAT(error_of(Objects{"{nodegroups: [web]}"}), HasSubstr("aws eks describe-nodegroup"));
  EXPECT_THAT(error_of(Objects{"{version: 4, terraform_version: 1.9.0, resources: []}"}),
              HasSubstr("terraform show -json"));
  EXPECT_THAT(error_of(asg({.min = 3, .max = 2})), HasSubstr("MinSize"));
}

/// An Auto Scaling group that runs one instance, which is no node of the inputs.
std::string stranger_tagged(const std::string& tags) {
  return "{AutoScalingGroups: [{AutoScalingGroupName: other, MinSize: 1, MaxSize: 1, DesiredCapacity: 1, "
         "AvailabilityZones: [us-east-1a], "
         "Instances: [{InstanceId: i-9, InstanceType: m5.4xlarge}], Tags: [" +
         tags + "]}]}";
}

TEST(NodeGroups, OnlyTheClustersOwnCount) {
  Objects own = asg({.max = 1, .nodes = 1});
  own.back().replace(own.back().find("Tags: ["), 7, "Tags: [{Key: kubernetes.io/cluster/prod, Value: owned}, ");
  const auto pending_beside = [&](const std::string& tags) {
    return run(own + Objects{stranger_tagged(tags), pod("big", "cpu: 8")}).pending.size();
  };
  EXPECT_EQ(pending_beside(""), 1);
  EXPECT_EQ(pending_beside("{Key: kubernetes.io/cluster/staging, Value: owned}"), 1);
  EXPECT_EQ(pending_beside("{Key: kubernetes.io/cluster/prod, Value: owned}"), 0);
}

TEST(NodeGroups, TheStrategyLowestPriceTakesTheCheapestOnDemandType) {
  const auto type_under = [](const std::string& strategy) {
    std::string group = asg({.type = "m5n.large}, {InstanceType: m5a.large"}).back();
    group.insert(group.find("LaunchTemplate:"),
                 "InstancesDistribution: {OnDemandAllocationStrategy: " + strategy + "}, ");
    return run({group, pod("a")}).new_nodes.at(0).instance_type;
  };
  EXPECT_EQ(type_under("prioritized"), "m5n.large");
  EXPECT_EQ(type_under("lowest-price"), "m5a.large");
}

TEST(NodeGroups, EksSetsTheLowestMaxPodsOfAManagedGroupsTypesAndCapsIt) {
  const auto pods_on_one_node = [](const std::string& settings) {
    const std::string config =
        "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: c, region: us-east-1}, "
        "managedNodeGroups: [{name: main, desiredCapacity: 1, " +
        settings + "}]}";
    return run({config, deployment("web", 300, "cpu: 1m")}).placements.size();
  };
  EXPECT_EQ(pods_on_one_node("instanceTypes: [t3a.xlarge, t3.medium]"), 17);
  EXPECT_EQ(pods_on_one_node("instanceType: m5.4xlarge"), 110);
  EXPECT_EQ(pods_on_one_node("instanceType: m5.16xlarge"), 250);
  EXPECT_EQ(pods_on_one_node("instanceType: m5.4xlarge, ami: ami-1"), 234);
}

TEST(NodeGroups, TerraformsRegionMayBeAVariable) {
  const std::string plan =
      "{format_version: '1.2', variables: {place: {value: eu-central-1}}, configuration: {provider_config: {aws: "
      "{expressions: "
      "{region: {references: [var.place]}}}}}, planned_values: {root_module: {resources: [{address: a.b, type: "
      "aws_eks_node_group, "
      "values: {scaling_config: [{max_size: 2}]}}]}}}";
  EXPECT_EQ(sim::region_of(parse({plan})), "eu-central-1");
}

TEST(NodeGroups, TheAutoscalersFlagsChooseWhichItScales) {
  const Objects cluster = asg({.name = "a"}) + asg({.name = "b"}) + Objects{deployment("web", 3, "cpu: 1500m")};
  EXPECT_THAT(growth_of(run(cluster + autoscaler_with("'--nodes=0:2:b'"))), ElementsAre(Pair("b", 2)));
  const sim::Plan plan =
      run(cluster + autoscaler_with("'--node-group-auto-discovery=asg:tag=other', '--drain-priority-config=0:60'"));
  EXPECT_THAT(plan.new_nodes, IsEmpty());
  EXPECT_THAT(plan.warnings,
              AllOf(Contains(HasSubstr("discovery tags")), Contains(HasSubstr("--drain-priority-config"))));
}

}  // namespace
}  // namespace test
