apiVersion: provsim/v1
kind: Scenario
metadata:
  name: launches-denied
  annotations:
    description: While a policy denies every launch for five minutes, no other type or zone helps and nothing is paid.
spec:
  inputs: [../inflate/cluster.yaml]
  duration: 15m
  events:
  - {at: 0s, for: 5m, denyLaunches: true}
  - {at: 1m, scale: {workload: default/inflate, replicas: 5}}
  expect:
    waitsByReason: {LaunchDenied: 5}
    medianWaitSeconds: {min: 240, max: 345}
    nodesLaunched: 1
    pendingPods: 0
