apiVersion: provsim/v1
kind: Scenario
metadata:
  name: default-spread
  annotations:
    description: A hard default spread over zones holds back a fifth replica that asks for no spread and has room.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, web.yaml, scheduler.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingPods: 1
    pendingByReason: {SpreadCannotBeMet: 1}
