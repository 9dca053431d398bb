apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-east-1, version: "1.33"}
availabilityZones: [us-east-1a, us-east-1b, us-east-1c]
managedNodeGroups:
  - name: general
    instanceType: m5.2xlarge
    minSize: 3
    maxSize: 10
    desiredCapacity: 3
