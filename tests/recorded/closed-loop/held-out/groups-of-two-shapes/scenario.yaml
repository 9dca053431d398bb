apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-of-two-shapes
  annotations: {description: 'Pods that need CPU and pods that need memory choose between two groups, one of which fills up.'}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 9m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/encoder, replicas: 10}}
  - {at: 100s, scale: {workload: shop/cache, replicas: 9}}
  - {at: 4m, scale: {workload: shop/encoder, replicas: 2}}
