apiVersion: provsim/v1
kind: Scenario
metadata:
  name: preemption
  annotations:
    description: A pod of high priority evicts one batch pod from a full cluster, and that pod then waits.
spec:
  inputs: [../fragmentation/nodes.yaml, apps.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    evictions: 1
    pendingPods: 1
