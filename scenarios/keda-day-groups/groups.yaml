apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-east-1}
availabilityZones: [us-east-1a, us-east-1b]
managedNodeGroups:
- {name: web, instanceType: m6i.xlarge, minSize: 0, maxSize: 20, desiredCapacity: 0}
