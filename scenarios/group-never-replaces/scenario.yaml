apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-never-replaces
  annotations:
    description: A node below half use stays if its pod fits on no other, though a smaller type would do.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-scale-down/nodes.yaml, ../group-scale-down/groups.yaml, web.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {NoPlaceToMovePods: 1}
