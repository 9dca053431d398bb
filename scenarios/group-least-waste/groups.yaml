AutoScalingGroups:
- AutoScalingGroupName: compute
  MinSize: 0
  MaxSize: 10
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: c6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
- AutoScalingGroupName: general
  MinSize: 0
  MaxSize: 10
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: m6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
- AutoScalingGroupName: memory
  MinSize: 0
  MaxSize: 10
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: r6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
