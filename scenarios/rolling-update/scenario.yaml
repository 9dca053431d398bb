apiVersion: provsim/v1
kind: Scenario
metadata:
  name: rolling-update
  annotations:
    description: >-
      A restart with no room to surge buys a node for each new pod, and the cluster ends at the size that it began with.
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../empty-node/nodes.yaml, web.yaml]
  duration: 30m
  events:
  - {at: 5m, restart: shop/web}
  expect:
    nodesLaunched: 2
    nodes: 2
    runningPods: 2
    pendingPods: 0
