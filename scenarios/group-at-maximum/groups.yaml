AutoScalingGroups:
- AutoScalingGroupName: compute
  MinSize: 0
  MaxSize: 1
  DesiredCapacity: 0
  AvailabilityZones: [us-east-1a]
  MixedInstancesPolicy:
    LaunchTemplate:
      Overrides: [{InstanceType: c6i.xlarge}]
  Tags:
  - {Key: k8s.io/cluster-autoscaler/enabled, Value: 'true'}
