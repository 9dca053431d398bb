apiVersion: provsim/v1
kind: Scenario
metadata:
  name: joins-fail
  annotations:
    description: >-
      A node is launched and paid for but never joins, and Karpenter waits 15 minutes before it launches another.
spec:
  inputs: [../inflate/cluster.yaml]
  duration: 30m
  events:
  - {at: 0s, for: 10m, failJoins: true}
  - {at: 1m, scale: {workload: default/inflate, replicas: 5}}
  expect:
    waitsByReason: {NodeNeverJoined: 5}
    removedByReason: {NeverJoined: 1}
    medianWaitSeconds: {min: 900, max: 1000}
    nodesLaunched: 2
    pendingPods: 0
