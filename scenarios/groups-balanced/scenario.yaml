apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-balanced
  annotations:
    description: With balancing, three like groups that may each have one node all grow in a single loop.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-least-waste/system.yaml, groups.yaml, worker.yaml]
  command: predict
  args: [--balance-similar-node-groups]
  expect:
    newNodes: 3
    rounds: 1
    pendingPods: 0
