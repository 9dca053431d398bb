apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-sold-out
  annotations: {description: 'The group that fits best has no spot capacity, so another grows after the back-off.'}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 12m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 0s, for: 4m, unavailable: spot/*}
  - at: 5s
    scale: {workload: shop/web, replicas: 8}
  - at: 6m30s
    scale: {workload: shop/web, replicas: 16}
  - at: 8m30s
    scale: {workload: shop/web, replicas: 6}
