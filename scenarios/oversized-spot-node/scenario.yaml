apiVersion: provsim/v1
kind: Scenario
metadata:
  name: oversized-spot-node
  annotations:
    description: A spot node is not replaced by a cheaper one while the feature gate for that is off.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, cluster.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {SpotToSpotDisabled: 1}
