apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-at-minimum
  annotations:
    description: An empty node stays, because its group is at its minimum size.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-scale-down/nodes.yaml, groups.yaml]
  command: consolidate
  expect:
    keptByReason: {NodeGroupMinSizeReached: 2}
    hourlyCostAfter: {min: 0.383, max: 0.385}
