apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-least-waste
  annotations:
    description: Of three empty groups, the one whose shape wastes least on the pods grows.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [system.yaml, groups.yaml, worker.yaml]
  command: predict
  expect:
    newNodes: 2
    launchedByType: {c6i.xlarge: 2}
    pendingPods: 0
