apiVersion: provsim/v1
kind: Scenario
metadata:
  name: drift
  annotations:
    description: Moving a pool to Graviton replaces both of its full nodes.
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../empty-node/nodes.yaml, web.yaml, pool.yaml]
  command: consolidate
  expect:
    launchedByType: {c6g.large: 2}
    evictions: 2
    pendingPods: 0
