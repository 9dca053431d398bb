apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-scale-down
  annotations:
    description: A node below half use goes, since its pod fits on the busy one.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [nodes.yaml, groups.yaml, web.yaml]
  command: consolidate
  expect:
    evictions: 1
    keptByReason: {NotUnderutilized: 1}
    hourlyCostAfter: {min: 0.191, max: 0.193}
