apiVersion: provsim/v1
kind: Scenario
metadata:
  name: rehearse-spot
  annotations:
    description: >-
      A pool of spot alone leaves its pods Pending when spot runs out everywhere, and survives every smaller fault.
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../oversized-spot-node/cluster.yaml]
  command: rehearse
  expect:
    faults: {min: 3}
    harmfulFaults: 1
    pendingPods: 2
