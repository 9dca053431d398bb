apiVersion: provsim/v1
kind: Scenario
metadata:
  name: disruption-budget
  annotations:
    description: A PodDisruptionBudget that needs every replica keeps the node of oversized-node.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../oversized-node/cluster.yaml, budget.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {PodDisruptionBudget: 1}
    hourlyCostAfter: {min: 0.383, max: 0.385}
