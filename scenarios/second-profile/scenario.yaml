apiVersion: provsim/v1
kind: Scenario
metadata:
  name: second-profile
  annotations:
    description: A second profile confines its pods to one zone, where one of three does not fit.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, batch.yaml, scheduler.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingPods: 1
