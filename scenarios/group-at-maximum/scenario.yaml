apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-at-maximum
  annotations:
    description: A group stops at its maximum of one node, and half of the pods wait.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-least-waste/system.yaml, groups.yaml, ../group-least-waste/worker.yaml]
  command: predict
  expect:
    newNodes: 1
    pendingByReason: {PoolLimitReached: 3}
