AutoScalingGroups:
- AutoScalingGroupName: workers-a
  MinSize: 0
  MaxSize: 1
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: m6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
- AutoScalingGroupName: workers-b
  MinSize: 0
  MaxSize: 1
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1b]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: m6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
- AutoScalingGroupName: workers-c
  MinSize: 0
  MaxSize: 1
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1c]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: m6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
