apiVersion: provsim/v1
kind: Scenario
metadata:
  name: cordoned-zone
  annotations:
    description: >-
      A cordoned node still counts for a hard spread, so the other two zones take one replica each and no more.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, cordon.yaml, web.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingByReason: {SpreadCannotBeMet: 3}
