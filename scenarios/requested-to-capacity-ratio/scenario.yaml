apiVersion: provsim/v1
kind: Scenario
metadata:
  name: requested-to-capacity-ratio
  annotations:
    description: >-
      A score that rises with the share of CPU in use packs the small pods of fragmentation, so the large one fits.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, ../fragmentation/apps.yaml, scheduler.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingPods: 0
