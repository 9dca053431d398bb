apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-priority
  annotations:
    description: The priority expander picks the dearest group of group-least-waste, because its ConfigMap says so.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs:
  - ../group-least-waste/system.yaml
  - ../group-least-waste/groups.yaml
  - ../group-least-waste/worker.yaml
  - priorities.yaml
  command: predict
  args: [--expander, priority]
  expect:
    newNodes: 2
    launchedByType: {r6i.xlarge: 2}
