apiVersion: provsim/v1
kind: Scenario
metadata:
  name: do-not-disrupt
  annotations:
    description: One tiny pod with the annotation do-not-disrupt keeps the node of oversized-node.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../oversized-node/cluster.yaml, backup.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {DoNotDisruptPod: 1}
