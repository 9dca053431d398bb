apiVersion: provsim/v1
kind: Scenario
metadata:
  name: anti-affinity-keeps-nodes
  annotations:
    description: Two nearly idle nodes both stay, because their pods may not share one.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../empty-node/nodes.yaml, broker.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {NoCheaperReplacement: 2}
