AutoScalingGroups:
- AutoScalingGroupName: ci
  MinSize: 0
  MaxSize: 10
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: c6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
  - {Key: k8s.io/cluster-autoscaler/node-template/label/team, Value: ci}
- AutoScalingGroupName: data
  MinSize: 0
  MaxSize: 10
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: r6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
