apiVersion: provsim/v1
kind: Scenario
metadata:
  name: oversized-node
  annotations:
    description: A large node with two small pods is replaced by the cheapest type that holds them.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, cluster.yaml]
  command: consolidate
  expect:
    launchedByType: {c6i.large: 1}
    evictions: 2
    hourlyCostAfter: {min: 0.084, max: 0.086}
