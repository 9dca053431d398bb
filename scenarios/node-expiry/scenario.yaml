apiVersion: provsim/v1
kind: Scenario
metadata:
  name: node-expiry
  annotations:
    description: A pool that expires its nodes after a day moves every pod once a day.
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, ../cheapest-type/web.yaml]
  duration: 3d12h
  expect:
    removedByReason: {Expired: 3}
    evictions: 21
    runningPods: 7
