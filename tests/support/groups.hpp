#pragma once

#include "support/fleet.hpp"
#include "support/inquiry.hpp"

// Auto Scaling groups and their nodes.

namespace test {

struct Asg {
  std::string name = "main";
  std::string type = "m5.large";
  std::string zones = "us-east-1a";
  int min = 0;
  int max = 10;
  int nodes = 0;                            ///< Named NAME-1 and so on, in the first zone, with 2 cores.
  std::map<std::string, std::string> tags;  ///< Under node-template/.
  std::string labels;                       ///< More of its nodes'.
};

/// The output of describe-auto-scaling-groups, and the nodes.
inline Objects asg(const Asg& group) {
  Objects objects;
  std::string instances;
  for (int i = 1; i <= group.nodes; ++i) {
    instances += fmt::format("{{InstanceId: {}-{}}},", group.name, i);
    objects.push_back(node(fmt::format("{}-{}", group.name, i), "2",
                           fmt::format("{}: {}, node.kubernetes.io/instance-type: {}, {}", zone_key,
                                       group.zones.substr(0, group.zones.find(',')), group.type, group.labels),
                           "", "7Gi"));
  }
  std::string tags = "{Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}";
  for (const auto& [key, value] : group.tags)
    tags += fmt::format(", {{Key: k8s.io/cluster-autoscaler/node-template/{}, Value: '{}'}}", key, value);
  objects.push_back(fmt::format(
      "{{AutoScalingGroups: [{{AutoScalingGroupName: {}, MinSize: {}, MaxSize: {}, DesiredCapacity: {}, "
      "AvailabilityZones: [{}], Instances: [{}], Tags: [{}], MixedInstancesPolicy: {{LaunchTemplate: {{Overrides: "
      "[{{InstanceType: {}}}]}}}}}}]}}",
      group.name, group.min, group.max, group.nodes, group.zones, instances, tags, group.type));
  return objects;
}

inline Objects autoscaler_with(const std::string& flags) {
  return {object("Deployment", "cluster-autoscaler, namespace: kube-system",
                 fmt::format("spec: {{replicas: 0, template: {{spec: {{containers: [{{name: main, image: "
                             "'autoscaling/cluster-autoscaler:v1.33.0', command: [./cluster-autoscaler, {}]}}]}}}}}}",
                             flags))};
}

inline Objects priorities(const std::string& text) {
  return {object("ConfigMap", "cluster-autoscaler-priority-expander, namespace: kube-system",
                 "data: {priorities: '" + text + "'}")};
}

/// How many nodes each group gets.
inline std::map<std::string, int> growth_of(const sim::Plan& plan) {
  std::map<std::string, int> counts;
  for (const sim::NewNode& each : plan.new_nodes) ++counts[each.pool];
  return counts;
}

}  // namespace test
