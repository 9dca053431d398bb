apiVersion: provsim/v1
kind: Scenario
metadata:
  name: empty-node
  annotations:
    description: An empty node goes without an eviction, and the full one stays.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, nodes.yaml, web.yaml]
  command: consolidate
  expect:
    evictions: 0
    hourlyCostBefore: {min: 0.169, max: 0.171}
    hourlyCostAfter: {min: 0.084, max: 0.086}
