apiVersion: provsim/v1
kind: Scenario
metadata:
  name: keda-day
  annotations:
    description: >-
      KEDA follows a day's traffic from no replicas and back, with a cron trigger before the morning, under Karpenter.
spec:
  inputs: [shop.yaml, karpenter.yaml]
  start: 2026-03-02T00:00:00Z
  duration: 24h
  metrics:
  - {workload: shop/web, file: traffic.csv, linear: true}
  expect: {nodes: 0, runningPods: 0, peakPendingPods: {max: 6}, maxWaitSeconds: {max: 45}, cost: {max: 25}}
