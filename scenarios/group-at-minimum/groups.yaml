AutoScalingGroups:
- AutoScalingGroupName: general
  MinSize: 2
  MaxSize: 10
  DesiredCapacity: 2
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: m6i.xlarge}]
  Instances:
  - {InstanceId: i-node-1, AvailabilityZone: us-east-1a, LifecycleState: InService}
  - {InstanceId: i-node-2, AvailabilityZone: us-east-1a, LifecycleState: InService}
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
