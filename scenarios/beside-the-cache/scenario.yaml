apiVersion: provsim/v1
kind: Scenario
metadata:
  name: beside-the-cache
  annotations:
    description: Pods that must share a node with the cache fill it, and two wait while other nodes are empty.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, apps.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingPods: 2
