apiVersion: provsim/v1
kind: Scenario
metadata:
  name: fragmentation
  annotations:
    description: The default profile deals small pods over all nodes, and leaves none with room for a large one.
    source: kube-scheduler 1.34.3
spec:
  inputs: [nodes.yaml, apps.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingPods: 1
