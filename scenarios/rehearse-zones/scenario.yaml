apiVersion: provsim/v1
kind: Scenario
metadata:
  name: rehearse-zones
  annotations:
    description: >-
      Losing either of two zones strands the database pod whose volume is there, and no other fault does harm.
spec:
  inputs: [../rebuild/cluster.yaml]
  command: rehearse
  expect:
    faults: {min: 3}
    harmfulFaults: 2
    pendingPods: 1
