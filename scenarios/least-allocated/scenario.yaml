apiVersion: provsim/v1
kind: Scenario
metadata:
  name: least-allocated
  annotations:
    description: After a peak, the default profile deals short jobs over all the nodes, so that none ever empties.
spec:
  inputs: [../cheapest-type/karpenter.yaml, cluster.yaml]
  duration: 6h
  jobs: [{workload: ci/build, duration: 25m}]
  events:
  - {at: 0s, scale: {workload: shop/web, replicas: 12}}
  - {at: 20m, scale: {workload: shop/web, replicas: 0}}
  expect:
    nodes: 4
    cost: {min: 4}
    pendingPods: 0
