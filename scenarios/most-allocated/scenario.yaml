apiVersion: provsim/v1
kind: Scenario
metadata:
  name: most-allocated
  annotations:
    description: >-
      MostAllocated gathers the jobs of least-allocated on one node, so the others empty and the cost falls by more than
      half.
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../least-allocated/cluster.yaml, scheduler.yaml]
  duration: 6h
  jobs: [{workload: ci/build, duration: 25m}]
  events:
  - {at: 0s, scale: {workload: shop/web, replicas: 12}}
  - {at: 20m, scale: {workload: shop/web, replicas: 0}}
  expect:
    nodes: 1
    cost: {max: 2}
    pendingPods: 0
