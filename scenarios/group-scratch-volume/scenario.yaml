apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-scratch-volume
  annotations:
    description: An emptyDir volume keeps the node that group-scale-down removes.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-scale-down/nodes.yaml, ../group-scale-down/groups.yaml, web.yaml]
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {BlockedByPod: 1}
