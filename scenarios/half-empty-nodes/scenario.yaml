apiVersion: provsim/v1
kind: Scenario
metadata:
  name: half-empty-nodes
  annotations:
    description: The pod of one node fits beside those of the other, so its node goes and none is bought.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../empty-node/nodes.yaml, web.yaml]
  command: consolidate
  expect:
    evictions: 1
    hourlyCostAfter: {min: 0.084, max: 0.086}
    launchedByType: {c6i.large: 0}
