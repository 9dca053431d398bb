apiVersion: provsim/v1
kind: Scenario
metadata:
  name: group-template-tag
  annotations:
    description: From zero, a group grows for a pod that selects its label only if a node-template tag names that label.
    source: Cluster Autoscaler 1.33.0-beta.0
spec:
  inputs: [../group-least-waste/system.yaml, groups.yaml, apps.yaml]
  command: predict
  expect:
    launchedByType: {c6i.xlarge: 1, r6i.xlarge: 0}
    pendingPods: 1
